// Writes a simulated scan to standard output, as a .bin cloud.
#include <iostream>

#include "sightline/io/simulated_scan.hpp"

int main() {
  const std::vector<float> values = sightline::io::simulate_street_scan(7).points;
  std::cout.write(reinterpret_cast<const char*>(values.data()),
                  static_cast<std::streamsize>(values.size() * sizeof(float)));
}
