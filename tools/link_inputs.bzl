"""What a link outside of cc_binary needs to know."""

def link_inputs(cc_info):
    """Returns the static `archives` of a CcInfo, dependents first, and its linker `flags`."""
    inputs = cc_info.linking_context.linker_inputs.to_list()
    return struct(
        archives = [
            library.pic_static_library or library.static_library
            for linker_input in inputs
            for library in linker_input.libraries
        ],
        flags = [flag for linker_input in inputs for flag in linker_input.user_link_flags],
    )
