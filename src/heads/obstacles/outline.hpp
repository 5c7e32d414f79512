// The rectangle around a cluster, how much free space it covers, and where to cut the cluster.
//
// The sensor is at 0, 0, and a cluster has at least one cell.
#pragma once

#include "heads/geometric/footprint.hpp"
#include "heads/geometric/standing_cells.hpp"

namespace sightline::obstacles {

using geometric::Footprint;
using geometric::Interval;
using geometric::StandingCell;
using geometric::Vec2;

/// Along the direction in which the cells spread most.
Footprint straight_rectangle(const StandingCell* cells, int count);

/// Along the cluster's L shape, unless `straight` is much the tighter.
Footprint fitted_rectangle(const StandingCell* cells, int count, const Footprint& straight);

/// The area between the cells and the sides of the rectangle that face the sensor.
float open_area_in_front(const StandingCell* cells, int count, const Footprint& rectangle);

/// Whether a box on the rectangle leaves the space around the cells free. Only something as small
/// as a vehicle or a container is taken to fill the space that it hides.
bool is_tight(const StandingCell* cells, int count, const Footprint& rectangle);

/// Looks for an empty strip through the rectangle that is wider than `gap`, such as the road
/// between two walls. Moves the cells on one side of it to the front and returns their number; else
/// 0.
int cut_at_gap(StandingCell* cells, int count, const Footprint& rectangle, float gap);

/// Cuts a cluster of several cells at its corner, or else in its middle. Moves one part to the
/// front and returns its size. Neither part is empty.
int cut_in_two(StandingCell* cells, int count, const Footprint& rectangle);

}  // namespace sightline::obstacles
