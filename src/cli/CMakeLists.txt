# The sightline program.
find_package(CLI11 REQUIRED)

sightline_sources(cli_sources src/cli)
add_executable(sightline_cli ${cli_sources})
sightline_configure_target(sightline_cli)
set_target_properties(sightline_cli PROPERTIES OUTPUT_NAME sightline)
# The program spends its time in the libraries, and CLI11 is slow to optimise.
target_compile_options(sightline_cli PRIVATE -O1)
target_link_libraries(sightline_cli PRIVATE
  sightline::io sightline::onnx CLI11::CLI11 fmt::fmt spdlog::spdlog)
