// The C API: the Pipeline, NMS and IoU. It needs C99, and docs/c.md has examples.
//
// Units: metres and radians, in right-handed frames with z up. A box is seven values: its centre
// x, y, z, its full extents dx, dy, dz along heading, left and up, and its yaw, counter-clockwise
// from +x.
//
// Failures: a call that can fail returns a status, and describes it in `error` unless that is NULL.
// Its handle or result is then NULL, and the objects that it was given stay usable. Nothing throws,
// aborts or prints.
//
// Structs: set `struct_size` to the struct's sizeof, and leave what you do not need zero. Later
// versions only append members to those structs and to the results, and zero keeps the old meaning.
// All other structs are final.
//
// Memory: a call keeps none of your pointers, except as sightline_prepared and `stream` say. A
// result belongs to its handle, and lasts until the next call with that handle. An array of no
// elements may be NULL.
//
// Threads: one thread at a time may use a handle, and separate handles run on separate threads
// freely. Nothing is kept for each thread, so a handle may move between them.
#ifndef SIGHTLINE_SIGHTLINE_H
#define SIGHTLINE_SIGHTLINE_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIGHTLINE_C_API __attribute__((visibility("default")))

/// The library's version, such as "0.1.0".
SIGHTLINE_C_API const char* sightline_version(void);

// Failures

typedef enum sightline_status {
  SIGHTLINE_OK = 0,
  SIGHTLINE_NULL_POINTER = 1,       ///< A pointer that must be given is NULL.
  SIGHTLINE_INVALID_ARGUMENT = 2,   ///< A value, shape or setting breaks a rule.
  SIGHTLINE_UNSUPPORTED = 3,        ///< A valid request that this build or back end cannot serve.
  SIGHTLINE_DEVICE_FAILURE = 4,     ///< The device or its runtime reported an error.
  SIGHTLINE_OUT_OF_MEMORY = 5,      ///< Host or device memory ran out.
  SIGHTLINE_CAPACITY_EXCEEDED = 6,  ///< The input is larger than a fixed capacity.
  SIGHTLINE_IO_FAILURE = 7,         ///< A file could not be read.
  SIGHTLINE_INTERNAL_ERROR = 8      ///< A fault of Sightline's, or of a library that it calls.
} sightline_status;

/// It needs no initialising and no freeing. Success empties both texts. They are UTF-8 if your own
/// texts are, and are cut short if they do not fit.
typedef struct sightline_error {
  /// For people: the operation, the value and the rule. Its wording may change in any release.
  char message[1024];
  /// The dotted path of the setting at fault, such as "nms.0.threshold". Empty if there is none.
  char key[128];
} sightline_error;

// Inputs

/// The type of a value. Zero is float32.
typedef uint32_t sightline_type;
enum {
  SIGHTLINE_FLOAT32 = 0,
  SIGHTLINE_FLOAT64 = 1,
  SIGHTLINE_FLOAT16 = 2,
  SIGHTLINE_BFLOAT16 = 3,
  SIGHTLINE_INT8 = 4,
  SIGHTLINE_INT16 = 5,
  SIGHTLINE_INT32 = 6,
  SIGHTLINE_INT64 = 7,
  SIGHTLINE_UINT8 = 8,
  SIGHTLINE_UINT16 = 9,
  SIGHTLINE_UINT32 = 10,
  SIGHTLINE_UINT64 = 11,
  SIGHTLINE_BOOL = 12
};

/// A rigid transform: rotate by a unit quaternion, then translate.
typedef struct sightline_pose {
  double translation[3];
  double rotation_wxyz[4];
} sightline_pose;

/// How fast a frame moves, each second and along its own axes.
typedef struct sightline_twist {
  double linear[3];
  double angular[3];
} sightline_twist;

/// When and where a frame was taken. Each pointer may be NULL, and so may the whole.
typedef struct sightline_frame {
  size_t struct_size;
  /// Nanoseconds from any fixed moment. For clouds, the default is the latest of their stamps.
  const int64_t* stamp_ns;
  /// Takes the frame of the sensor, or of the rig of sensors, into one that stands still.
  const sightline_pose* world_from_sensor;
  /// For clouds with times. The default is the motion from the last frame's pose to this one's.
  const sightline_twist* twist;
} sightline_frame;

/// One value of a point. It need not be aligned.
typedef struct sightline_field {
  size_t offset;  ///< In bytes, within the point's record.
  sightline_type type;
} sightline_field;

/// One sensor's scan, as records that are read where they lie.
typedef struct sightline_cloud {
  size_t struct_size;
  const void* data;
  size_t count;
  /// Bytes from one record to the next. Without `fields`, 0 means that nothing lies between them.
  size_t step;
  /// x, y, z, then intensity if there is one, then any others. If NULL, each record starts with
  /// `field_count` floats in that order.
  const sightline_field* fields;
  size_t field_count;  ///< 3 to 16.

  /// The first point's time as the driver gave it, or NULL. With times, the points are corrected
  /// for the vehicle's motion.
  const void* times;
  size_t time_step;  ///< Bytes from one time to the next.
  sightline_type time_type;
  /// The records and times lie on the CUDA device of the Pipeline.
  bool on_device;

  /// A name in the config's `sensors`. It may be NULL if the config has at most one.
  const char* sensor;
  /// If NULL, it is the frame's.
  const int64_t* stamp_ns;
  /// If not NULL, it takes the place of the config's mount.
  const sightline_pose* rig_from_sensor;
} sightline_cloud;

typedef struct sightline_tensor {
  size_t struct_size;
  const char* name;
  /// Aligned for its type.
  const void* data;
  sightline_type type;
  /// It lies on the device of the Pipeline.
  bool on_device;
  size_t rank;  ///< At most 8.
  const int64_t* shape;
  /// In elements. If NULL, the tensor is dense and row-major.
  const int64_t* strides;
  /// An int8 or uint8 element q stands for (q - zero_point) * scale. If both are 0, the config's
  /// `head.quantization` applies.
  float scale;
  int32_t zero_point;
} sightline_tensor;

/// A further value for each box, such as "vx" or "track_id".
typedef struct sightline_column {
  const char* name;
  const void* values;
  sightline_type type;  ///< SIGHTLINE_FLOAT32, SIGHTLINE_FLOAT64 or SIGHTLINE_INT64.
} sightline_column;

/// Boxes on the host. IoU reads no scores, labels or columns, and NMS no columns.
typedef struct sightline_boxes {
  size_t struct_size;
  size_t count;
  /// Value f of box i is values[i * box_stride + f * field_stride]. If both strides are 0, it is a
  /// dense [count, 7] array. Rows of 9 have the strides 9 and 1, and [7, count] has 1 and count.
  const float* values;
  size_t box_stride;
  size_t field_stride;
  const float* scores;
  /// Indices into the config's classes. If NULL, all are 0.
  const int32_t* labels;
  const sightline_column* columns;
  size_t column_count;
  /// The centres count from here, so that map coordinates keep their precision.
  double origin[3];
} sightline_boxes;

// The Pipeline

typedef struct sightline_pipeline sightline_pipeline;

typedef struct sightline_pipeline_options {
  size_t struct_size;
  /// A YAML file, or the name of a shipped config such as "geometric". The library holds those.
  const char* config;
  /// The YAML itself, in place of `config`.
  const char* config_text;
  /// Each is "KEY=VALUE", such as "runtime.threads=4". Later ones win.
  const char* const* overrides;
  size_t override_count;
  /// For a `runtime.backend` with devices: which one, and your cudaStream_t or aclrtStream, which
  /// must outlive the Pipeline. With NULL, it makes its own.
  size_t device_index;
  void* stream;
} sightline_pipeline_options;

/// How many points, scans or boxes a frame lost for one cause, such as "low_score_boxes".
typedef struct sightline_drop {
  const char* cause;
  int64_t count;
} sightline_drop;

/// A frame's boxes, best score first, in the frame that the config's `output.frame` names.
typedef struct sightline_detections {
  size_t count;
  /// Each has `count` values. The centres count from `origin`.
  const float *x, *y, *z, *dx, *dy, *dz, *yaw;
  const float* scores;
  const int32_t* labels;
  /// Each one's place among your ready-made boxes, or -1 for a box that the tracker predicted.
  const int64_t* candidate_indices;
  /// Zero unless the boxes are in map coordinates.
  double origin[3];
  /// Label i is named class_names[i]. A config for ready-made boxes may have no classes.
  const char* const* class_names;
  size_t class_count;
  /// Your own, the head's and the steps'.
  const sightline_column* columns;
  size_t column_count;
  /// Every cause, in the order in which a frame meets them.
  const sightline_drop* drops;
  size_t drop_count;
  /// The same table as an input, for IoU, NMS or another Pipeline.
  const sightline_boxes* boxes;
} sightline_detections;

/// A network's input. The tensors are dense, and are NULL where the config lacks their stage. On
/// CUDA they lie on the device, and are complete in the order of the Pipeline's stream.
typedef struct sightline_prepared {
  /// In the model's frame. With nothing to preprocess, these are your own records.
  const sightline_cloud* points;
  const sightline_tensor* voxels;  ///< float32 [V, max_points, values], or [V, values] of means.
  const sightline_tensor* coords;  ///< int32 [V, 3]: each voxel's cell as z, y, x.
  const sightline_tensor* counts;  ///< int32 [V]: its points.
  const sightline_tensor* pillar_features;  ///< float32 [V, max_points, features].
  /// Those of these stages.
  const sightline_drop* drops;
  size_t drop_count;
} sightline_prepared;

/// Checks the config, and reserves its `capacity`. Once the Pipeline has seen your tensors' and
/// columns' names, a frame within that capacity allocates nothing.
SIGHTLINE_C_API sightline_status
sightline_pipeline_create(const sightline_pipeline_options* options, sightline_pipeline** pipeline,
                          sightline_error* error);

/// Does nothing with NULL.
SIGHTLINE_C_API void sightline_pipeline_destroy(sightline_pipeline* pipeline);

/// Detects boxes in one cloud, or in one from each of several sensors. A head that reads tensors
/// needs sightline_pipeline_use_onnx() first. A failed frame leaves sweeps and tracks as they were.
SIGHTLINE_C_API sightline_status sightline_pipeline_run_clouds(
    sightline_pipeline* pipeline, const sightline_cloud* clouds, size_t cloud_count,
    const sightline_frame* frame, const sightline_detections** detections, sightline_error* error);

/// Takes clouds as far as the input of your own network.
SIGHTLINE_C_API sightline_status sightline_pipeline_prepare(
    sightline_pipeline* pipeline, const sightline_cloud* clouds, size_t cloud_count,
    const sightline_frame* frame, const sightline_prepared** prepared, sightline_error* error);

/// Detects boxes in a network's outputs. The head finds its tensors by name, in any order.
SIGHTLINE_C_API sightline_status sightline_pipeline_run_tensors(
    sightline_pipeline* pipeline, const sightline_tensor* tensors, size_t tensor_count,
    const sightline_frame* frame, const sightline_detections** detections, sightline_error* error);

/// Sends ready-made boxes through the filter, NMS, fusion and the tracker, with their columns.
SIGHTLINE_C_API sightline_status sightline_pipeline_run_boxes(
    sightline_pipeline* pipeline, const sightline_boxes* boxes, const sightline_frame* frame,
    const sightline_detections** detections, sightline_error* error);

/// Changes thresholds and steps between frames, keeping sweeps and tracks. Each override is
/// "KEY=VALUE". If one is refused, nothing changes.
SIGHTLINE_C_API sightline_status sightline_pipeline_set(sightline_pipeline* pipeline,
                                                        const char* const* overrides,
                                                        size_t override_count,
                                                        sightline_error* error);

/// Forgets all past sweeps and tracks, for a new sequence.
SIGHTLINE_C_API sightline_status sightline_pipeline_reset(sightline_pipeline* pipeline,
                                                          sightline_error* error);

/// Loads the ONNX files of the config's `network`. This one function is in the library
/// sightline_onnx, which pkg-config calls sightline-onnx.
///
/// If `model_dir` is NULL, the files lie beside the config's file, or else in the working folder.
/// `onnx_runtime` is the file of ONNX Runtime's shared library; if NULL, it is looked for.
SIGHTLINE_C_API sightline_status sightline_pipeline_use_onnx(sightline_pipeline* pipeline,
                                                             const char* model_dir,
                                                             const char* onnx_runtime,
                                                             sightline_error* error);

/// The values of a column. NULL unless there are boxes, and a column of that name and type.
SIGHTLINE_C_API const void* sightline_find_column(const sightline_detections* detections,
                                                  const char* name, sightline_type type);

// NMS and IoU, on the calling thread

/// When two boxes suppress each other. IoU takes the first three.
typedef uint32_t sightline_metric;
enum {
  SIGHTLINE_IOU_BEV = 0,      ///< The IoU of the rotated footprints exceeds the threshold, 0 to 1.
  SIGHTLINE_IOU_3D = 1,       ///< The IoU of the volumes exceeds it.
  SIGHTLINE_IOU_ALIGNED = 2,  ///< The IoU of the footprints, with yaw ignored, exceeds it.
  SIGHTLINE_CIRCLE = 3,       ///< The centres are less than the threshold apart, in metres.
  SIGHTLINE_ON_SIGHT = 4      ///< The centres lie within the threshold of one ray from the origin.
};

typedef struct sightline_nms sightline_nms;

/// For soft NMS, voting or settings for each class, give the boxes to a Pipeline.
typedef struct sightline_nms_options {
  size_t struct_size;
  sightline_metric metric;
  /// Otherwise only equal labels suppress each other.
  bool across_classes;
  double threshold;
  /// How many of the best boxes enter NMS, and how many it keeps at most. 0 is no limit.
  size_t top_k;
  size_t max_keep;
  /// A run on up to so many boxes allocates nothing. A larger one makes the object grow.
  size_t capacity;
} sightline_nms_options;

/// The five counts add up to the number of boxes.
typedef struct sightline_nms_result {
  size_t count;
  /// Indices into your boxes, best first. Of equal scores, the lower index comes first.
  const int64_t* kept;
  size_t suppressed;
  /// With a NaN score, or a value that the metric reads and that is not finite or a negative size.
  size_t invalid;
  size_t beyond_top_k;
  size_t beyond_max_keep;
} sightline_nms_result;

SIGHTLINE_C_API sightline_status sightline_nms_create(const sightline_nms_options* options,
                                                      sightline_nms** nms, sightline_error* error);

/// Does nothing with NULL.
SIGHTLINE_C_API void sightline_nms_destroy(sightline_nms* nms);

SIGHTLINE_C_API sightline_status sightline_nms_run(sightline_nms* nms, const sightline_boxes* boxes,
                                                   const sightline_nms_result** result,
                                                   sightline_error* error);

/// Writes the IoU of a's box i and b's box j to ious[i * b->count + j], or NaN for an invalid box.
/// Both must have the same origin. It allocates nothing.
SIGHTLINE_C_API sightline_status sightline_iou_matrix(const sightline_boxes* a,
                                                      const sightline_boxes* b,
                                                      sightline_metric metric, float* ious,
                                                      sightline_error* error);

/// The same for equally many boxes, pair by pair: ious[i] is the IoU of the two boxes i.
SIGHTLINE_C_API sightline_status sightline_iou_pairs(const sightline_boxes* a,
                                                     const sightline_boxes* b,
                                                     sightline_metric metric, float* ious,
                                                     sightline_error* error);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
