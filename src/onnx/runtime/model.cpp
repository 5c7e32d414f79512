#include "onnx/runtime/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

namespace sightline::onnx {
namespace {

constexpr std::pair<ONNXTensorElementDataType, DataType> kTypes[] = {
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, DataType::kFloat32},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, DataType::kFloat16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, DataType::kBFloat16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, DataType::kInt8},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, DataType::kUint8},
};

std::optional<DataType> data_type(ONNXTensorElementDataType type) {
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

Ort::SessionOptions session_options(int threads) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads);
  options.AddConfigEntry("session.intra_op.allow_spinning", "0");
  options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  // A pattern is stored for each input shape, and nearly every cloud has a new pillar count.
  options.DisableMemPattern();
  return options;
}

}  // namespace

Status Model::load(const std::filesystem::path& path, int threads, const std::vector<Axis>& axes) {
  std::error_code error;
  static_cast<void>(std::filesystem::file_size(path, error));
  if (error) return failure(StatusCode::kIoFailure, "cannot read: {}", error.message());

  environment_ = Ort::Env(ORT_LOGGING_LEVEL_FATAL, "sightline");
  session_ = Ort::Session(environment_, path.c_str(), session_options(threads));
  host_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  const Ort::AllocatorWithDefaultOptions allocator;
  std::vector<std::string> inputs(session_.GetInputCount());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = session_.GetInputNameAllocated(i, allocator).get();
  }
  output_names_.resize(session_.GetOutputCount());
  for (std::size_t i = 0; i < output_names_.size(); ++i) {
    output_names_[i] = session_.GetOutputNameAllocated(i, allocator).get();
  }
  if (inputs.size() != 1) {
    return invalid_argument("there are {} inputs ({}), expected one", inputs.size(),
                            fmt::join(inputs, ", "));
  }
  input_name_ = inputs.front();
  return prefixed("input " + input_name_, check_input(axes));
}

Status Model::check_input(const std::vector<Axis>& axes) {
  const Ort::TypeInfo info = session_.GetInputTypeInfo(0);
  const std::optional<DataType> type =
      info.GetONNXType() == ONNX_TYPE_TENSOR
          ? data_type(info.GetTensorTypeAndShapeInfo().GetElementType())
          : std::nullopt;
  takes_float16_ = type == DataType::kFloat16;
  if (type != DataType::kFloat32 && !takes_float16_) {
    return invalid_argument("the type is {}, expected float32 or float16",
                            type ? to_string(*type) : "another");
  }
  input_shape_ = info.GetTensorTypeAndShapeInfo().GetShape();
  if (input_shape_.empty()) input_shape_.assign(axes.size(), -1);  // The file states no shape.
  std::vector<std::string_view> names(axes.size());
  std::transform(axes.begin(), axes.end(), names.begin(), [](const Axis& a) { return a.name; });
  const std::string shape = fmt::format("shape is [{}]", fmt::join(input_shape_, ", "));
  if (input_shape_.size() != axes.size()) {
    return invalid_argument("{}, expected [{}]", shape, fmt::join(names, ", "));
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (input_shape_[i] < 0 || axes[i].size < 0 || input_shape_[i] == axes[i].size) continue;
    return invalid_argument("{}: axis {} ({}) is {}, expected {} {}", shape, i, axes[i].name,
                            input_shape_[i], axes[i].size, axes[i].source);
  }
  return {};
}

Status Model::choose_outputs(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto found = std::find(output_names_.begin(), output_names_.end(), name);
    if (found == output_names_.end()) {
      return invalid_argument("there is no output named {}; head.tensors must name some of: {}",
                              name, fmt::join(output_names_, ", "));
    }
    chosen_names_.push_back(found->c_str());
    outputs_.push_back({name, {}});
    values_.emplace_back(nullptr);
  }
  return {};
}

Status Model::run(const ConstTensorView& input) {
  // Should this run fail, the next one starts afresh.
  const ConstTensorView last = std::exchange(bound_, {});
  const bool same_shape = last.shape == input.shape;
  if (!same_shape) {
    for (Ort::Value& value : values_) value = Ort::Value(nullptr);
  }
  if (!same_shape || last.data != input.data) bind_input(input);
  if (takes_float16_) {
    const auto* const values = static_cast<const float*>(input.data);
    std::transform(values, values + element_count(input.shape), halves_.data(), to_float16);
  }
  const char* const name = input_name_.c_str();
  session_.Run(Ort::RunOptions(nullptr), &name, &input_, 1, chosen_names_.data(), values_.data(),
               values_.size());
  if (!same_shape) SIGHTLINE_TRY(describe_outputs());
  for (std::size_t i = 0; i < values_.size(); ++i) {
    outputs_[i].tensor.data = values_[i].GetTensorRawData();
  }
  bound_ = input;
  return {};
}

void Model::bind_input(const ConstTensorView& input) {
  const std::int64_t count = element_count(input.shape);
  const std::int64_t* const shape = input.shape.begin();
  if (takes_float16_) {
    halves_.reserve(count);
    input_ = Ort::Value::CreateTensor(host_, halves_.data(), count * sizeof(Float16), shape,
                                      input.shape.rank(), ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16);
  } else {
    // ONNX Runtime has no read-only tensors, but writes to no input.
    auto* const values = static_cast<float*>(const_cast<void*>(input.data));
    input_ = Ort::Value::CreateTensor(host_, values, count, shape, input.shape.rank());
  }
}

Status Model::describe_outputs() {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Ort::TensorTypeAndShapeInfo info = values_[i].GetTensorTypeAndShapeInfo();
    const std::optional<DataType> type = data_type(info.GetElementType());
    Dims shape;
    for (const std::int64_t size : info.GetShape()) shape.push_back(size);
    if (!type || shape.too_long()) {
      return invalid_argument(
          "output {} has another type or rank, expected float32, float16, bfloat16, int8 or uint8, "
          "of at most {} axes",
          outputs_[i].name, kMaxRank);
    }
    outputs_[i].tensor = {nullptr, *type, shape, contiguous_strides(shape)};
  }
  return {};
}

}  // namespace sightline::onnx
