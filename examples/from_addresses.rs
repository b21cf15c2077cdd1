//! Builds a profile from stacks of addresses, as a sampler of your own would, and has symconv name
//! them. Each argument after the binary is a stack of linked addresses, outermost first.
//!
//!     cargo run --example from_addresses samples/native/orbit 10b3,1077 1090

use std::error::Error;

use symconv::model::{Address, Event, Frame, Sample, StacksBuilder, Unit};
use symconv::{Converter, Options, OutputFormat};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let binary = arguments.next().ok_or("usage: from_addresses BINARY STACK...")?;

    let mut builder = StacksBuilder::default();
    builder.head.events.add(Event::new("samples", Unit::Count))?;
    let object = builder.head.symbols.object(&binary);
    let function = builder.head.symbols.unknown_function(object);
    for stack in arguments {
        let addresses: Vec<_> = stack.split(',').collect();
        let mut frames = Vec::new();
        for (depth, address) in (1..).zip(&addresses) {
            let address = Address::Linked(u64::from_str_radix(address, 16)?);
            let is_return_address = depth < addresses.len();
            let frame = Frame { function, address, is_return_address, ..Frame::default() };
            frames.push(builder.head.symbols.frame(frame));
        }
        let stack = builder.stack(&frames)?;
        builder.add(Sample { stack, ..Sample::default() }, &[1])?;
    }
    let mut profile = builder.finish()?;

    // Without a build id, only a binary that is named is believed.
    let mut options = Options::default();
    options.map.symbols.push(binary.into());
    let mut converter = Converter::new(options)?;
    converter.look_up(&mut profile)?;
    converter.map(&mut profile)?;
    Ok(converter.write(&profile, OutputFormat::FOLDED, &mut std::io::stdout())?)
}
