# Gives one of our targets the project's language level, visibility, warnings and private include paths.
function(sightline_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    # Static and shared libraries are made of the same objects.
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON DEFINE_SYMBOL "")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE
    # A fused multiply-add rounds differently, and results must not depend on the machine.
    -ffp-contract=off -fno-math-errno
    # Lets the library inline its own public functions.
    -fno-semantic-interposition
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    $<$<BOOL:${SIGHTLINE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Sets `variable` to the .cpp files directly in the given folders of the repository.
function(sightline_sources variable)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
