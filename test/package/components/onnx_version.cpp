// Prints the version of ONNX Runtime, which has to be loaded for that.
#include <iostream>

#include "sightline/onnx.hpp"

int main() { std::cout << sightline::onnx_runtime_version() << '\n'; }
