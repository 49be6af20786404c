# The libraries that run inside the profiled program: they need libc only.

# One object library for each layer, so that a test can link a layer alone.
function(hotheap_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  # -O2 in every build type: entry points rely on tail calls to stay out of stacks.
  # -fexceptions: operator new throws through them.
  target_compile_options(${name} PRIVATE -O2 -fexceptions -fasynchronous-unwind-tables -fno-plt
                         -ftls-model=initial-exec -fno-builtin-malloc -fno-builtin-calloc)
endfunction()

hotheap_layer(hh_base base/*.c)
hotheap_layer(hh_unwind unwind/*.c)
hotheap_layer(hh_profile profile/*.c)
hotheap_layer(hh_cpu cpu/*.c)
hotheap_layer(hh_alloc alloc/*.c)
hotheap_layer(hh_malloc_shim shim/malloc/*.c)

set(cpu_layers hh_base)
set(all_layers ${cpu_layers} hh_alloc hh_malloc_shim)

add_library(hotheap_shared SHARED)
add_library(hotheap_static STATIC)
add_library(hotheap_cpu SHARED)
target_link_libraries(hotheap_cpu PRIVATE ${cpu_layers})
foreach(library hotheap_shared hotheap_static)
  list(TRANSFORM all_layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  target_sources(${library} PRIVATE ${objects})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hotheap)
endforeach()
foreach(library hotheap_shared hotheap_cpu)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  # Bound at load, so that no signal handler enters the loader; never unloaded, as handlers remain.
  target_link_options(${library} PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:--as-needed)
endforeach()
