// The C API: a KITTI .bin cloud to boxes, and again after a threshold was changed.
//
//     cc -std=c99 09_c_api.c $(pkg-config --cflags --libs sightline) -o detect
//     ./detect geometric 000008.bin
#include <sightline/sightline.h>
#include <stdio.h>

enum { MOST_POINTS = 500000 };
static float points[MOST_POINTS][4];  // x, y, z, intensity

static void print_boxes(const sightline_detections* found) {
  for (size_t i = 0; i < found->count; ++i) {
    printf("%s at (%.2f, %.2f) m, %.1f x %.1f x %.1f m, yaw %.2f, score %.2f\n",
           found->class_names[found->labels[i]], found->x[i], found->y[i], found->dx[i],
           found->dy[i], found->dz[i], found->yaw[i], found->scores[i]);
  }
  for (size_t i = 0; i < found->drop_count; ++i) {
    const sightline_drop drop = found->drops[i];
    if (drop.count != 0) printf("dropped: %lld %s\n", (long long)drop.count, drop.cause);
  }
}

static sightline_status detect(sightline_pipeline* pipeline, size_t count, sightline_error* error) {
  const sightline_cloud cloud = {
      .struct_size = sizeof cloud, .data = points, .count = count, .field_count = 4};
  const sightline_detections* found;
  sightline_status status = sightline_pipeline_run_clouds(pipeline, &cloud, 1, NULL, &found, error);
  if (status != SIGHTLINE_OK) return status;
  print_boxes(found);

  const char* const change = "head.score_threshold=0.9";
  status = sightline_pipeline_set(pipeline, &change, 1, error);
  if (status != SIGHTLINE_OK) return status;
  status = sightline_pipeline_run_clouds(pipeline, &cloud, 1, NULL, &found, error);
  if (status == SIGHTLINE_OK) printf("with %s: %zu boxes\n", change, found->count);
  return status;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s CONFIG CLOUD.bin\n", argv[0]);
    return 2;
  }
  FILE* const file = fopen(argv[2], "rb");
  if (file == NULL) {
    perror(argv[2]);
    return 1;
  }
  const size_t bytes = fread(points, 1, sizeof points, file);
  const bool is_whole = feof(file) && bytes % sizeof points[0] == 0;
  fclose(file);
  if (!is_whole) {
    fprintf(stderr, "%s: expected fewer than %d points of four floats\n", argv[2], MOST_POINTS);
    return 1;
  }

  const sightline_pipeline_options options = {.struct_size = sizeof options, .config = argv[1]};
  sightline_pipeline* pipeline;
  sightline_error error;
  sightline_status status = sightline_pipeline_create(&options, &pipeline, &error);
  if (status == SIGHTLINE_OK) status = detect(pipeline, bytes / sizeof points[0], &error);
  sightline_pipeline_destroy(pipeline);
  if (status != SIGHTLINE_OK) fprintf(stderr, "%s\n", error.message);
  return status == SIGHTLINE_OK ? 0 : 1;
}
