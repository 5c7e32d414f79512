// detect CONFIG CLOUD BOXES.csv
#include <iostream>

#include "sightline/io/box_table.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/pipeline.hpp"

namespace {

sightline::Status detect(const char* config_file, const char* cloud_file, const char* boxes_file) {
  const auto config = sightline::load_config(config_file);
  if (!config.ok()) return config.status();
  auto pipeline = sightline::Pipeline::create(*config);
  if (!pipeline.ok()) return pipeline.status();
  const auto cloud = sightline::io::read_cloud(cloud_file);
  if (!cloud.ok()) return cloud.status();

  sightline::Detections detections;
  if (auto status = pipeline->run(cloud->view(), detections); !status.ok()) return status;
  return sightline::io::write_csv(boxes_file, detections, config->classes);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const sightline::Status status = detect(argv[1], argv[2], argv[3]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
