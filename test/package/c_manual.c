// Runs the examples of docs/c.md, which tools/check_package.sh has put into files of their names,
// on the .bin cloud on standard input. Prints how many boxes that has.
#include <assert.h>
#include <sightline/sightline.h>
#include <stdio.h>
#include <string.h>

enum { MOST_POINTS = 200000, CELLS = 248 * 216 };
static float xyzi[MOST_POINTS][4];
static size_t count;
static const int64_t stamp_ns = 1000000000;
static const sightline_pose pose = {{5, 0, 0}, {1, 0, 0, 0}};
static size_t boxes_followed;

static int fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  return 1;
}

static sightline_pipeline* create(const char* config, const char* override) {
  const sightline_pipeline_options options = {
      .struct_size = sizeof options, .config = config, .overrides = &override, .override_count = 1};
  sightline_pipeline* pipeline;
  sightline_error error;
  if (sightline_pipeline_create(&options, &pipeline, &error)) fail(error.message);
  return pipeline;
}

static void follow(int64_t id, const char* class_name, float x, float y) {
  assert(id >= 1 && class_name[0] != '\0' && x * x + y * y > 1);
  ++boxes_followed;
}

static int find_boxes(void) {
#include "FindBoxes"
  return 0;
}

// The cloud's two halves, as two lidars at one place would give them.
static int several_lidars(void) {
  static struct {
    float xyz[3];
    uint16_t intensity;
    uint32_t t;
  } records[MOST_POINTS];
  for (size_t i = 0; i < count; ++i) {
    memcpy(records[i].xyz, xyzi[i], sizeof records[i].xyz);
    records[i].t = (uint32_t)(i % (count / 2)) * 1000;
  }
  const struct {
    const char* name;
    const void* data;
    size_t count;
    int64_t stamp_ns;
  } scans[] = {{"upper", records, count / 2, stamp_ns},
               {"lower", records + count / 2, count - count / 2, stamp_ns}};
  sightline_pipeline* pipeline = create("geometric", "sensors={upper: {}, lower: {}}");
  const sightline_frame frame = {.struct_size = sizeof frame};
  const sightline_detections* found;
  sightline_error error;
#include "SeveralLidars"
  assert(found->count == boxes_followed);
  sightline_pipeline_destroy(pipeline);
  return 0;
}

// Finds a car at the first pillar.
static void infer(const float* features, const int32_t* cells, int64_t pillars, float** outputs) {
  assert(features != NULL && pillars > 100);
  for (int score = 0; score < CELLS * 18; ++score) outputs[0][score] = -9;
  outputs[0][(cells[1] / 2 * 216 + cells[2] / 2) * 18] = 9;
}

static int own_engine(void) {
  static float classes[CELLS * 18], residuals[CELLS * 42], directions[CELLS * 12];
  float* outputs[] = {classes, residuals, directions};
  sightline_pipeline* pipeline = create("pointpillars_kitti", "runtime.threads=2");
  const sightline_cloud cloud = {
      .struct_size = sizeof cloud, .data = xyzi, .count = count, .field_count = 4};
  const sightline_frame frame = {.struct_size = sizeof frame};
  const sightline_detections* found;
  sightline_error error;
#include "OwnEngine"
  assert(found->count == 1 && strcmp(found->class_names[found->labels[0]], "Car") == 0);

  // With ONNX Runtime, the failure is about the files.
  const sightline_status status = sightline_pipeline_use_onnx(pipeline, "model", NULL, &error);
  assert(status == SIGHTLINE_UNSUPPORTED || strstr(error.message, "model/pillar_encoder.onnx"));
  puts(status == SIGHTLINE_UNSUPPORTED ? "without ONNX Runtime" : "with ONNX Runtime");
  sightline_pipeline_destroy(pipeline);
  return 0;
}

static void use(const int64_t* kept, size_t kept_count) {
  assert(kept_count == 2 && kept[0] == 1 && kept[1] == 2);
}

static int nms_and_iou(void) {
  sightline_error error;
#include "NmsAndIou"
  assert(ious[0] == 1 && ious[1] > 0.5999 && ious[1] < 0.6001 && ious[2] == 0);
  return 0;
}

int main(void) {
  count = fread(xyzi, sizeof xyzi[0], MOST_POINTS, stdin);
  if (find_boxes() || several_lidars() || own_engine() || nms_and_iou()) return 1;
  printf("%zu boxes\n", boxes_followed);
  return 0;
}
