# Writes Julia's profile buffer for symconv. Needs Julia 1.12 or later. See docs/julia.md.
#
#     include("export_profile.jl")
#     @profile work()
#     export_profile("work.jlprof.tsv")
using Profile

module SymconvExport

using Profile
using Core: CodeInstance, DebugInfo, MethodInstance

plain(file) = chopprefix(string(file), "./")

"Every method in the session, under its file, by line."
function methods_by_file()
    files = Dict{String,Vector{Method}}()
    Base.visit(method -> push!(get!(Vector{Method}, files, plain(method.file)), method), Core.methodtable)
    foreach(methods -> sort!(methods, by = method -> method.line), values(files))
    files
end

"The method instances that were inlined into compiled code, at any depth."
function inlined_instances(code)
    pending, seen = DebugInfo[], IdSet{DebugInfo}()
    code isa MethodInstance && isdefined(code, :cache) && (code = code.cache)
    while code isa CodeInstance
        isdefined(code, :debuginfo) && append!(pending, code.debuginfo.edges)
        code = isdefined(code, :next) ? code.next : nothing
    end
    while !isempty(pending)
        info = pop!(pending)
        info in seen || (push!(seen, info); append!(pending, info.edges))
    end
    unique(info.def for info in seen if info.def isa MethodInstance)
end

sole(values) = length(unique(values)) == 1 ? first(values) : nothing

"Of methods in the order of their lines, those defined last at or before a line."
function nearest(methods, line)
    before = filter(method -> method.line <= line, methods)
    filter(method -> method.line == last(before).line, before)
end

"""
The method instance of an inlined frame, or else its method, or else its module. Each is given only
if it is the one that fits the frame's name, file and line. The caller's module proves nothing.
"""
function owner(frame, instances, files)
    in_file = get(files, plain(frame.file), Method[])
    if frame.func === Symbol("macro expansion")
        next = findfirst(method -> method.line > frame.line, in_file)
        before = nearest(in_file, frame.line)
        (next === nothing || isempty(before)) && return nothing
        return sole([method.module for method in [before; in_file[next]]])
    end
    named = filter(method -> method.name === frame.func, in_file)
    methods = frame.line > 0 ? nearest(named, frame.line) : named
    inlined = filter(instance -> instance.def in methods, instances)
    isempty(inlined) || (methods = [instance.def for instance in inlined])
    something(sole(inlined), sole(methods), Some(sole([method.module for method in methods])))
end

"The module, the signature and the line of the definition."
describe(code::CodeInstance) = describe(code.def)
describe(code::Core.ABIOverride) = describe(code.def)
describe(code::MethodInstance) =
    code.def isa Method ? (code.def.module, code.specTypes, code.def.line) : describe(code.def)
describe(method::Method) = (method.module, method.sig, method.line)
describe(home::Module) = (home, "", 0)
describe(_) = ("", "", 0)

field(value) = replace(string(value), r"[\t\r\n]" => " ")
row(io, values...) = println(io, join(field.(values), '\t'))
hex(number) = string(number, base = 16)

"A frame's name or, for C code that has none, its place in its library, which is the same in every run."
function name(frame, ip)
    (frame.func === Symbol("") && frame.line < 0 && Sys.isunix()) || return frame.func
    # Dl_info: the library's path and address, then the symbol's.
    info = Ref{NTuple{4,UInt}}()
    @ccall(dladdr(UInt(ip)::UInt, info::Ptr{Cvoid})::Cint) == 0 && return frame.func
    "$(basename(string(frame.file)))+0x$(hex(ip - info[][2]))"
end

function write_profile(io::IO, data)
    row(io, "# julia profile")
    row(io, "# runtime: " * abspath(Libc.Libdl.dlpath("libjulia")))
    files, instances = methods_by_file(), IdDict()
    for (ip, frames) in sort!(collect(Profile.getdict(data)), by = first), frame in frames
        code = frame.linfo
        if frame.inlined && !frame.from_c && code === nothing
            outer = last(frames).linfo
            code = owner(frame, get!(() -> inlined_instances(outer), instances, outer), files)
        end
        row(io, "F", hex(ip), name(frame, ip), frame.file, frame.line, Int(frame.inlined), Int(frame.from_c), describe(code)...)
    end
    start = 1
    for stop in filter(i -> Profile.is_block_end(data, i), eachindex(data))
        thread, task = data[stop-Profile.META_OFFSET_THREADID], data[stop-Profile.META_OFFSET_TASKID]
        state = data[stop-Profile.META_OFFSET_SLEEPSTATE] - 1
        row(io, "S", thread, hex(task), state, join(hex.(data[start:stop-Profile.nmeta-2]), ' '))
        start = stop + 1
    end
end

end

"Writes the samples that `@profile` has collected to a file that symconv reads."
export_profile(path, data = Profile.fetch(include_meta = true)) =
    open(io -> SymconvExport.write_profile(io, data), path, "w")
