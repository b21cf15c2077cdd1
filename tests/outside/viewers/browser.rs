use crate::support::Scratch;
use crate::tools::shell;

/// Uses the graph as a person would, and notes what it shows after each step.
const PAGE: &str = r#"<!doctype html><pre id="log"></pre><script>
function use(frame) {
  const page = frame.contentDocument;
  const note = (text) => document.getElementById("log").append(text + "|");
  const labels = () => [...page.querySelectorAll('#boxes g:not(.hidden) text')].map((label) => label.textContent);
  const send = (name, type) => [...page.querySelectorAll('#boxes text')].find((label) => label.textContent === name)
    .previousSibling.dispatchEvent(new MouseEvent(type, { bubbles: true }));
  note(labels().length);
  send("load", "click");
  note(labels());
  send("read", "mousemove");
  note(page.getElementById("tooltip").textContent.split("\n"));
  page.getElementById("search").value = "^(load|read)";
  page.getElementById("search").dispatchEvent(new Event("input"));
  note(page.getElementById("matched").textContent);
  page.getElementById("reset").click();
  note(labels().length);
  note(page.querySelectorAll("script, img").length + " " + frame.contentWindow.injected);
}
</script><iframe src="out.svg" width="1200" height="400" onload="use(this)"></iframe>"#;

#[test]
fn the_flame_graph_zooms_searches_and_keeps_names_as_text() {
    let scratch = Scratch::new();
    scratch.write("page.html", PAGE);
    scratch.write("in.folded", "main;load;read 30\nmain;load 10\nmain;read 10\nmain;]]></title><script>injected=1</script><img src=x onerror='injected=1'/> 50\n");
    let page = shell(
        scratch.root(),
        "symconv in.folded -o out.svg
         chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
           --disable-component-update --disable-sync --user-data-dir=browser --allow-file-access-from-files \
           $([ $(id -u) != 0 ] || echo --no-sandbox) --dump-dom page.html",
    );
    let log = page.split_once(r#"<pre id="log">"#).unwrap().1.split_once("</pre>").unwrap().0;
    assert_eq!(
        log,
        "6|all,main,load,read|read30 samples (30.00%),self: 30|Matched 50.00%|6|1 undefined|"
    );
}

/// Runs one of the scripts in `explorer`, which use the HTML page in Chromium.
fn explore(script: &str) {
    let command = format!(
        "NODE_PATH=$(npm root -g) node $PROJECT/tests/outside/viewers/explorer/{script}.test.mjs >&2"
    );
    shell(Scratch::new().root(), &command);
}

#[test]
fn the_page_has_the_figures_of_the_other_outputs() {
    explore("figures");
}

#[test]
fn the_page_answers_the_pointer_and_the_keys() {
    explore("use");
}
