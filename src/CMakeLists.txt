# The libraries that run inside the profiled program: they need libc only.

# One object library for each layer, so that a test can link a layer alone.
function(hotheap_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  # -O2 in every build type: entry points rely on tail calls to stay out of stacks.
  # -fexceptions: operator new throws through them.
  # -fno-tree-slp-vectorize: wide loads of words that were just stored one by one would stall.
  target_compile_options(${name} PRIVATE -O2 -fexceptions -fasynchronous-unwind-tables -fno-plt
                         -ftls-model=initial-exec -fno-builtin-malloc -fno-builtin-calloc
                         -fno-tree-slp-vectorize)
endfunction()

hotheap_layer(hh_base base/*.c)
hotheap_layer(hh_unwind unwind/*.c)
hotheap_layer(hh_alloc alloc/*.c)
hotheap_layer(hh_profile profile/*.c)
hotheap_layer(hh_heap heap/*.c)
hotheap_layer(hh_cpu cpu/*.c)
hotheap_layer(hh_control control/*.c)
hotheap_layer(hh_malloc_shim shim/malloc/*.c shim/allocator_api/*.c shim/variant/with_allocator.c)
hotheap_layer(hh_process_shim shim/process/*.c shim/api/*.c)
hotheap_layer(hh_shared_only shim/variant/shared.c)
hotheap_layer(hh_archive_only shim/variant/archive.c)
hotheap_layer(hh_cpu_only shim/variant/without_allocator.c)

# What only a profiler runs comes last, so that a program without one does not page it in.
set(cpu_layers hh_base hh_process_shim hh_control hh_cpu hh_profile hh_unwind)
set(all_layers hh_alloc hh_malloc_shim ${cpu_layers} hh_heap)

add_library(hotheap_shared SHARED)
add_library(hotheap_cpu SHARED)
target_link_libraries(hotheap_shared PRIVATE hh_shared_only ${all_layers})
target_link_libraries(hotheap_cpu PRIVATE ${cpu_layers} hh_shared_only hh_cpu_only)

# The archive has one member, so that a use of malloc also brings the constructor and the wrappers.
set(archive_layers ${all_layers} hh_archive_only)
list(TRANSFORM archive_layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_custom_command(OUTPUT hotheap.o COMMAND ${CMAKE_LINKER} -r -o hotheap.o ${objects}
                   COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=hh_* hotheap.o
                   DEPENDS ${archive_layers} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
add_library(hotheap_static STATIC hotheap.o)
set_target_properties(hotheap_static PROPERTIES LINKER_LANGUAGE C)

set_target_properties(hotheap_shared hotheap_static PROPERTIES OUTPUT_NAME hotheap)
foreach(library hotheap_shared hotheap_cpu)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  # Bound at load, so that no signal handler enters the loader; never unloaded, as handlers remain.
  target_link_options(${library} PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:--as-needed
                      LINKER:--no-undefined)
endforeach()
