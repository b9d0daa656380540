# find_package(pinwheel) defines pinwheel::pinwheel, and pinwheel::<part> for each
# part among its COMPONENTS. It looks only for the dependencies of those.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/pinwheel-parts.cmake")

# Defines pinwheel::<part>, or else sets _pinwheel_problem.
function(_pinwheel_import part)
  if(TARGET pinwheel::${part})
    return()
  endif()
  if(NOT part IN_LIST _pinwheel_parts)
    list(JOIN _pinwheel_parts ", " parts)
    set(_pinwheel_problem "Pinwheel has no part named ${part}. It has ${parts}." PARENT_SCOPE)
    return()
  endif()

  set(links)
  foreach(required IN LISTS _pinwheel_${part}_requires)
    _pinwheel_import(${required})
    if(NOT TARGET pinwheel::${required})
      set(_pinwheel_problem "${_pinwheel_problem}" PARENT_SCOPE)
      return()
    endif()
    list(APPEND links pinwheel::${required})
  endforeach()

  if(_pinwheel_${part}_modules)
    pkg_check_modules(pinwheel_${part}_deps QUIET IMPORTED_TARGET ${_pinwheel_${part}_modules})
    if(NOT pinwheel_${part}_deps_FOUND)
      list(JOIN _pinwheel_${part}_modules ", " modules)
      set(_pinwheel_problem "Pinwheel's ${part} needs pkg-config to find ${modules}." PARENT_SCOPE)
      return()
    endif()
    list(APPEND links PkgConfig::pinwheel_${part}_deps)
  endif()

  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(pinwheel::${part} STATIC IMPORTED)
  set_target_properties(pinwheel::${part} PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/lib${_pinwheel_${part}_library}.a"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${links};Threads::Threads")
endfunction()

set(pinwheel_FIND_REQUIRED_core TRUE)
foreach(_pinwheel_part core ${pinwheel_FIND_COMPONENTS})
  _pinwheel_import(${_pinwheel_part})
  if(TARGET pinwheel::${_pinwheel_part})
    set(pinwheel_${_pinwheel_part}_FOUND TRUE)
  elseif(pinwheel_FIND_REQUIRED_${_pinwheel_part})
    set(pinwheel_FOUND FALSE)
    set(pinwheel_NOT_FOUND_MESSAGE "${_pinwheel_problem}")
    return()
  endif()
endforeach()

if(NOT TARGET pinwheel::pinwheel)
  add_library(pinwheel::pinwheel ALIAS pinwheel::core)
endif()
