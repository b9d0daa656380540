"""Packs the libraries, as the current configuration builds them, for use without Bazel."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load("//tools:compiler.bzl", "CC_TOOLCHAIN_TYPE")
load("//tools:system_repository.bzl", "PKG_CONFIG_TAG")

_ContentsInfo = provider(
    "What a cc_library and its dependencies bring to a package. Each field is a depset.",
    fields = {
        "headers": "Pinwheel's own header files.",
        "modules": "pkg-config requirements, such as 'absl_status = 20220623'.",
        "objects": "Pinwheel's own object files.",
    },
)

_PartInfo = provider(
    "One static library of a package.",
    fields = {
        "archive": "The library's file.",
        "contents": "A _ContentsInfo of this part and of those that it requires.",
        "manifest": "What assemble.py needs to know of it.",
    },
)

def _merge(contents, headers = [], modules = [], objects = []):
    return _ContentsInfo(
        headers = depset(headers, transitive = [each.headers for each in contents]),
        modules = depset(modules, transitive = [each.modules for each in contents]),
        objects = depset(objects, transitive = [each.objects for each in contents]),
    )

def _own_objects(target):
    return [
        file
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list()
        if linker_input.owner == target.label
        for library in linker_input.libraries
        for file in library.objects or library.pic_objects
    ]

def _contents_impl(target, ctx):
    if ctx.rule.kind != "cc_library":
        return [_merge([])]
    if target.label.workspace_name != Label(":package.bzl").workspace_name:
        tags = [tag for tag in ctx.rule.attr.tags if tag.startswith(PKG_CONFIG_TAG)]
        return [_merge([], modules = [tag.removeprefix(PKG_CONFIG_TAG) for tag in tags])]
    deps = ctx.rule.attr.deps + ctx.rule.attr.implementation_deps
    return [_merge(
        [dep[_ContentsInfo] for dep in deps],
        headers = ctx.rule.files.hdrs,
        objects = _own_objects(target),
    )]

_contents = aspect(implementation = _contents_impl, attr_aspects = ["deps", "implementation_deps"])

def _without(items, others):
    excluded = {item: None for item in others.to_list()}
    return [item for item in items.to_list() if item not in excluded]

def _package_part_impl(ctx):
    required = _merge([part[_PartInfo].contents for part in ctx.attr.requires])
    contents = _merge([required] + [library[_ContentsInfo] for library in ctx.attr.libraries])
    objects = _without(contents.objects, required.objects)

    toolchain = ctx.toolchains[CC_TOOLCHAIN_TYPE].cc
    archive = ctx.actions.declare_file(ctx.label.name + ".a")
    ctx.actions.run(
        executable = toolchain.ar_executable,
        # Appends, where `r` would replace: files in different folders share names.
        arguments = ["qcsD", archive.path] + [file.path for file in objects],
        inputs = depset(objects, transitive = [toolchain.all_files]),
        outputs = [archive],
        mnemonic = "PackagePart",
    )
    manifest = struct(
        name = ctx.label.name,
        description = ctx.attr.description,
        archive = archive.path,
        headers = {file.short_path: file.path for file in _without(contents.headers, required.headers)},
        modules = sorted(_without(contents.modules, required.modules)),
        requires = [part.label.name for part in ctx.attr.requires],
    )
    return [_PartInfo(archive = archive, contents = contents, manifest = manifest)]

package_part = rule(
    implementation = _package_part_impl,
    attrs = {
        "description": attr.string(mandatory = True),
        "libraries": attr.label_list(
            aspects = [_contents],
            doc = "The part holds these and their dependencies, less what `requires` holds.",
            providers = [CcInfo],
        ),
        "requires": attr.label_list(providers = [_PartInfo]),
    },
    toolchains = [CC_TOOLCHAIN_TYPE],
)

def _package_archive_impl(ctx):
    parts = [part[_PartInfo] for part in ctx.attr.parts]
    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode([part.manifest for part in parts]))
    output = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    ctx.actions.run(
        executable = "/usr/bin/python3",
        arguments = [ctx.file._assemble.path, manifest.path, output.path],
        inputs = depset(
            [ctx.file._assemble, manifest] + ctx.files._data + [part.archive for part in parts],
            transitive = [part.contents.headers for part in parts],
        ),
        outputs = [output],
        mnemonic = "PackageArchive",
    )
    return [DefaultInfo(files = depset([output]))]

package_archive = rule(
    implementation = _package_archive_impl,
    attrs = {
        "parts": attr.label_list(providers = [_PartInfo]),
        "_assemble": attr.label(default = ":assemble.py", allow_single_file = True),
        "_data": attr.label_list(
            allow_files = True,
            default = [
                ":pinwheel-config.cmake",
                ":pinwheel-config-version.cmake.in",
                "//:MODULE.bazel",
            ],
        ),
    },
)
