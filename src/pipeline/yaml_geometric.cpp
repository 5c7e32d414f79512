#include "pipeline/yaml_geometric.hpp"

namespace sightline {

void read_bev(yaml::Section& section, BevOptions& options) {
  section.optional("range", options.range);
  section.optional("cell_size", options.cell_size);
  section.optional("ground_cell_size", options.ground_cell_size);
  section.optional("max_ground_slope", options.max_ground_slope);
  section.optional("ground_clearance", options.ground_clearance);
}

void read_geometric_head(yaml::Section& section, const std::vector<std::string>& classes,
                         GeometricHeadOptions& options) {
  section.required("priors", options.priors, [&](yaml::Section& entry, ClassPrior& prior) {
    entry.required("class", prior.label, classes);
    entry.required("size", prior.size);
    entry.optional("spread", prior.spread);
    entry.optional("weight", prior.weight);
  });
  section.optional("cluster_gaps", options.cluster_gaps);
  section.optional("min_points", options.min_points);
}

}  // namespace sightline
