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

nb::object helper(const char* name) {
  static nb::handle helpers;  // the GIL guards it
  if (!helpers) helpers = nb::module_::import_("kaon._arrays").release();
  return helpers.attr(name);
}

void free_block(PyObject* capsule) { std::free(PyCapsule_GetPointer(capsule, nullptr)); }

nb::object array_of_str(const TensorView& strings) {
  nb::object array = checked(
      PyArray_SimpleNew(static_cast<int>(strings.shape().rank()), strings.shape().begin(), NPY_OBJECT));
  auto* objects = static_cast<PyObject**>(PyArray_DATA(as_array(array)));
  for (const char* element : strings.values<const char*>()) *objects++ = text(element).release().ptr();
  return array;
}

nb::list keys_of(const Tensor& keys) {
  if (keys.type() == DataType::String) return nb::list(array_of_str(keys));
  nb::list list;
  for (const std::int64_t key : keys.values<std::int64_t>()) list.append(key);
  return list;
}

nb::list list_of_dicts(const TensorView& rows, nb::handle keys) {
  const float* next = rows.values<float>().data();
  nb::list maps;
  for (std::int64_t row = 0; row < rows.shape()[0]; ++row) {
    const nb::dict map;
    for (const nb::handle key : nb::borrow<nb::list>(keys)) map[key] = *next++;
    maps.append(map);
  }
  return maps;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) nb::raise_python_error();
}

ArrayType::ArrayType(const TensorInfo& tensor)
    : element(tensor.type), dtype(helper("dtype_named")(text(name_of(element)))) {
  if (tensor.map_keys) map_keys = keys_of(*tensor.map_keys);
}

nb::str text(std::string_view bytes) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace")));
}

nb::object as_dense_array(nb::handle value, const ArrayType& type, std::string_view name) {
  if (type.element != DataType::String && is_readable_in_place(value, type.dtype)) return nb::borrow(value);
  try {
    return helper("convert")(value, type.dtype);
  } catch (const nb::python_error& error) {
    const bool is_too_large = error.matches(PyExc_MemoryError);
    if (!is_too_large && !error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    throw Error(is_too_large ? ErrorCode::OutOfMemory : ErrorCode::InvalidArgument,
                "input '" + std::string(name) + "' takes " + std::string(name_of(type.element)) + ": " +
                    nb::str(error.value()).c_str());
  }
}

TensorView view_of(nb::handle array, DataType type) {
  PyArrayObject* source = as_array(array);
  const std::span<const std::int64_t> sizes(PyArray_DIMS(source), PyArray_NDIM(source));
  return {type, PyArray_DATA(source), Shape(sizes)};
}

Tensor strings_of(nb::handle array) {
  const TensorView objects = view_of(array, DataType::String);
  std::vector<std::string_view> texts;
  for (PyObject* element : std::span(static_cast<PyObject* const*>(objects.data()), objects.size())) {
    const auto bytes = nb::borrow<nb::bytes>(element);
    texts.emplace_back(bytes.c_str(), bytes.size());
  }
  return {texts, objects.shape()};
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
  if (type.element == DataType::String)
    return slot.array = array_of_str({type.element, slot.data, slot.shape});
  if (type.map_keys.is_valid())
    return slot.array = list_of_dicts({type.element, slot.data, slot.shape}, type.map_keys);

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
