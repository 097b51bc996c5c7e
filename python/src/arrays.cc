#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "kaon/error.h"

namespace kaon::python {
namespace {

static_assert(std::is_same_v<npy_intp, std::int64_t>, "shapes are passed without conversion");

constexpr std::size_t kCacheLine = 64;

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
PyArray_Descr* as_descriptor(nb::handle dtype) { return reinterpret_cast<PyArray_Descr*>(dtype.ptr()); }

nb::object checked(PyObject* created) {
  if (created == nullptr) nb::raise_python_error();
  return nb::steal(created);
}

// A subclass, such as a masked array, may mean something other than its memory holds.
bool is_readable_in_place(nb::handle value, nb::handle dtype) {
  if (!PyArray_CheckExact(value.ptr()) || !PyArray_ISCARRAY_RO(as_array(value))) return false;
  PyArray_Descr* actual = PyArray_DESCR(as_array(value));
  return actual == as_descriptor(dtype) || PyArray_EquivTypes(actual, as_descriptor(dtype));
}

nb::object helper(const char* name) { return nb::module_::import_("kaon._arrays").attr(name); }

void free_block(PyObject* capsule) { std::free(PyCapsule_GetPointer(capsule, nullptr)); }

}  // namespace

void import_numpy() {
  if (_import_array() < 0) nb::raise_python_error();
}

ArrayType::ArrayType(DataType element)
    : element(element),
      dtype(helper("dtype_named")(nb::str(name_of(element).data(), name_of(element).size()))) {}

nb::object as_dense_array(nb::handle value, const ArrayType& type, std::string_view name) {
  if (is_readable_in_place(value, type.dtype)) return nb::borrow(value);
  try {
    return helper("convert")(value, type.dtype);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    throw Error(ErrorCode::InvalidArgument, "input '" + std::string(name) + "' takes " +
                                                std::string(name_of(type.element)) + ": " +
                                                nb::str(error.value()).c_str());
  }
}

TensorView view_of(nb::handle array, DataType type) {
  PyArrayObject* source = as_array(array);
  const std::span<const std::int64_t> sizes(PyArray_DIMS(source), PyArray_NDIM(source));
  return {type, PyArray_DATA(source), Shape(sizes)};
}

void* ArrayAllocator::allocate(std::size_t output, DataType type, const Shape& shape) {
  // Aligned by hand: aligned_alloc bypasses malloc's per-thread cache, which shows on a tiny model.
  Slot& slot = slots_[output];
  std::size_t bytes = 0;
  std::size_t room = 0;
  if (!__builtin_mul_overflow(shape.element_count(), size_of(type), &bytes) &&
      !__builtin_add_overflow(bytes, kCacheLine, &room)) {
    slot.block.reset(std::malloc(room));
  }
  if (!slot.block)
    throw Error(ErrorCode::OutOfMemory, "no memory for an output of shape " + to_string(shape));
  slot.shape = shape;
  slot.data = slot.block.get();
  return std::align(kCacheLine, bytes, slot.data, room);
}

nb::handle ArrayAllocator::array(std::size_t output, const ArrayType& type) {
  Slot& slot = slots_[output];
  if (slot.array.is_valid()) return slot.array;

  nb::object owner = checked(PyCapsule_New(slot.block.get(), nullptr, free_block));
  [[maybe_unused]] const void* owned_by_capsule = slot.block.release();
  // Both calls take over a reference, even when they fail.
  slot.array = checked(PyArray_NewFromDescr(&PyArray_Type, as_descriptor(type.dtype.inc_ref()),
                                            static_cast<int>(slot.shape.rank()), slot.shape.begin(), nullptr,
                                            slot.data, NPY_ARRAY_CARRAY, nullptr));
  if (PyArray_SetBaseObject(as_array(slot.array), owner.release().ptr()) < 0) nb::raise_python_error();
  return slot.array;
}

}  // namespace kaon::python
