#include "gpu.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "kaon/error.h"
#include "kaon/lane.h"
#include "python_session.h"

namespace kaon::python {
namespace {

using namespace nb::literals;
using DeviceArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cuda>;

nb::tuple describe(const DeviceInfo& info) {
  return nb::make_tuple(info.id, info.name, info.is_hardware, info.has_matrix_units, info.memory_bytes);
}

nb::list describe(const std::vector<Placement::Operations>& operations) {
  nb::list described;
  for (const auto& [name, count, reason] : operations) described.append(nb::make_tuple(name, count, reason));
  return described;
}

DataType type_of(nb::dlpack::dtype dtype, const std::string& subject) {
  using enum DataType;
  const auto code_of = [](DataType type) {
    using Code = nb::dlpack::dtype_code;
    const char initial = name_of(type)[0];
    if (initial == 'b') return type == Bool ? Code::Bool : Code::Bfloat;
    return initial == 'f' ? Code::Float : (initial == 'u' ? Code::UInt : Code::Int);
  };
  for (const DataType type : {Float32, Float16, BFloat16, Float64, Bool, Int8, Int16, Int32, Int64, UInt8,
                              UInt16, UInt32, UInt64}) {
    if (dtype.code == static_cast<std::uint8_t>(code_of(type)) && dtype.bits == 8 * size_of(type) &&
        dtype.lanes == 1)
      return type;
  }
  throw Error(ErrorCode::InvalidArgument, subject + " has an element type that Kaon lacks");
}

// The views of DLPack capsules, which it holds for the length of a call.
class Arrays {
 public:
  explicit Arrays(int device) : device_(device) {}

  TensorView view(nb::handle capsule, const std::string& subject) {
    DeviceArray& array = held_.emplace_back();
    if (!nb::try_cast(capsule, array, false) || array.device_id() != device_) {
      throw Error(ErrorCode::InvalidArgument,
                  subject + " must be contiguous, and on cuda:" + std::to_string(device_));
    }
    return {type_of(array.dtype(), subject), array.data(), Shape(std::span(array.shape_ptr(), array.ndim()))};
  }

  // The names are those in `feed`.
  std::vector<Input> inputs(const nb::dict& feed) {
    std::vector<Input> inputs;
    for (const auto [key, capsule] : feed) {
      const char* name = nb::cast<const char*>(key);
      inputs.push_back({name, view(capsule, std::string("input '") + name + "'")});
    }
    return inputs;
  }

 private:
  int device_;
  std::vector<DeviceArray> held_;
};

nb::tuple tuple_of(const Shape& shape) {
  nb::list sizes;
  for (const std::int64_t size : shape) sizes.append(size);
  return nb::tuple(sizes);
}

class PythonLane {
 public:
  PythonLane(const PythonSession& session, int device, std::uintptr_t stream)
      : lane_(session.session(), reinterpret_cast<void*>(stream)),  // NOLINT(performance-no-int-to-ptr)
        device_(device) {}

  nb::tuple needs(const nb::dict& feed) const {
    const Lane::Needs needs = lane_.needs(Arrays(device_).inputs(feed));
    nb::list shapes;
    for (const Shape& shape : needs.output_shapes) shapes.append(tuple_of(shape));
    return nb::make_tuple(needs.scratch_bytes, shapes);
  }

  nb::list enqueue(const nb::dict& feed, const nb::list& outputs, nb::handle block) {
    Arrays arrays(device_);
    const std::vector<Input> inputs = arrays.inputs(feed);
    std::vector<OutputBuffer> buffers;
    for (const nb::handle output : outputs) {
      const TensorView view = arrays.view(output, "output " + std::to_string(buffers.size()));
      buffers.emplace_back(view.type(), const_cast<void*>(view.data()), view.size());
    }
    const TensorView scratch = block.is_none() ? TensorView() : arrays.view(block, "the scratch memory");
    {
      const nb::gil_scoped_release unlocked;
      lane_.enqueue(inputs, buffers, {const_cast<void*>(scratch.data()), scratch.byte_size()});
    }
    nb::list shapes;
    for (const OutputBuffer& buffer : buffers) shapes.append(tuple_of(buffer.view().shape()));
    return shapes;
  }

  void wait() { lane_.wait(); }

 private:
  Lane lane_;
  int device_;
};

}  // namespace

void define_gpu(nb::module_& module) {
  module.def("_devices", [] {
    nb::list described;
    for (const DeviceInfo& info : list_devices().gpus) described.append(describe(info));
    return described;
  });
  module.def("_placement", [](const PythonSession& session) {
    const Placement& placed = session.session().placement();
    return nb::make_tuple(describe(placed.device), describe(placed.on_gpu), describe(placed.on_cpu),
                          placed.nodes, placed.splits, placed.waits, placed.on_matrix_units,
                          placed.weight_bytes);
  });
  nb::class_<PythonLane>(module, "Lane")
      .def(nb::init<const PythonSession&, int, std::uintptr_t>())
      .def("needs", &PythonLane::needs)
      .def("enqueue", &PythonLane::enqueue, "feed"_a, "outputs"_a, "scratch"_a.none())
      .def("wait", &PythonLane::wait, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace kaon::python
