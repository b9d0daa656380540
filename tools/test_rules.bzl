"""The test rules behind the macros of rules.bzl."""

load(":compiler.bzl", "CC_TOOLCHAIN_TYPE", "COMPILER_ATTRS", "compiler_command")

def _quote(text):
    return "'" + text.replace("'", "'\\''") + "'"

def _python_launcher(ctx, arguments, exports = {}):
    lines = ["#!/bin/sh"]
    lines += ['export {}="$PWD"/{}'.format(name, _quote(path)) for name, path in exports.items()]
    lines.append('exec /usr/bin/python3 -B {} "$@"\n'.format(" ".join([_quote(a) for a in arguments])))
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(launcher, "\n".join(lines), is_executable = True)
    return launcher

def _python_test_impl(ctx):
    src = ctx.file.src
    programs = {
        variable: target[DefaultInfo].files_to_run.executable
        for target, variable in ctx.attr.binaries.items()
    }
    launcher = _python_launcher(
        ctx,
        ["-m", "unittest", "discover", "-v", "-s", src.dirname or ".", "-p", src.basename],
        {variable: program.short_path for variable, program in programs.items()},
    )
    runfiles = ctx.runfiles([src] + ctx.files.data + programs.values()).merge_all([
        target[DefaultInfo].default_runfiles
        for target in ctx.attr.binaries.keys() + ctx.attr.data
    ])
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo(inherited_environment = ctx.attr.env_inherit),
    ]

python_test = rule(
    implementation = _python_test_impl,
    attrs = {
        "binaries": attr.label_keyed_string_dict(allow_files = True),
        "data": attr.label_list(allow_files = True),
        "env_inherit": attr.string_list(),
        "src": attr.label(allow_single_file = [".py"], mandatory = True),
    },
    test = True,
)

def _compile_fail_test_impl(ctx):
    compiler = compiler_command(ctx)
    command = compiler.arguments + ["-fsyntax-only", "-fdiagnostics-color=never", ctx.file.src.path]
    arguments = [ctx.file._check.short_path]
    logs = []

    # The empty case is the file as it stands, which must compile.
    for define, pattern in [("", "")] + ctx.attr.cases.items():
        log = ctx.actions.declare_file("{}.{}.log".format(ctx.label.name, define or "plain"))
        ctx.actions.run_shell(
            command = 'log=$1; shift; "$@" >"$log" 2>&1; echo "exit status $?" >>"$log"',
            arguments = [log.path] + command + (["-D" + define] if define else []),
            inputs = depset([ctx.file.src], transitive = [compiler.inputs]),
            outputs = [log],
            mnemonic = "CompileFail",
            use_default_shell_env = True,
        )
        logs.append(log)
        arguments += [define, pattern, log.short_path]
    return [DefaultInfo(
        executable = _python_launcher(ctx, arguments),
        runfiles = ctx.runfiles(logs + [ctx.file._check]),
    )]

compile_fail_test = rule(
    implementation = _compile_fail_test_impl,
    attrs = COMPILER_ATTRS | {
        "cases": attr.string_dict(allow_empty = False),
        "src": attr.label(allow_single_file = [".cc"], mandatory = True),
        "_check": attr.label(default = ":compile_fail_check.py", allow_single_file = True),
    },
    fragments = ["cpp"],
    test = True,
    toolchains = [CC_TOOLCHAIN_TYPE],
)
