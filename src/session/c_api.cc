#include "kaon/c_api.h"

#include <algorithm>
#include <new>

#include "base/required.h"
#include "kaon/context.h"
#include "onnx/element_type.h"
#include "session/named_options.h"

struct KaonError {
  KaonErrorCode code;
  std::string message;
};

struct KaonOptions {
  kaon::SessionOptions engine;
};

struct KaonPort {
  const kaon::TensorInfo* info;
  std::vector<std::int64_t> shape;
};

struct KaonSession {
  kaon::Session engine;
  std::vector<KaonPort> inputs;
  std::vector<KaonPort> outputs;
};

struct KaonContext {
  kaon::Session session;
  kaon::Context engine;
  std::vector<kaon::Input> inputs;
  std::span<const kaon::TensorView> outputs;
};

namespace kaon {
namespace {

static_assert(KAON_DEVICE == static_cast<int>(ErrorCode::Device) &&
              KAON_WARNING == static_cast<int>(LogLevel::Warning));

KaonError out_of_memory{KAON_OUT_OF_MEMORY, "out of memory"};

template <class Function>
KaonError* attempt(const Function& function) noexcept try {
  try {
    function();
    return nullptr;
  } catch (const Error& error) {
    return new KaonError{static_cast<KaonErrorCode>(error.code()), error.what()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return new KaonError{KAON_INTERNAL, error.what()};
  }
} catch (const std::bad_alloc&) {
  return &out_of_memory;
}

// A KaonTensor is a TensorView.
const KaonTensor* handle_of(const TensorView* tensor) { return reinterpret_cast<const KaonTensor*>(tensor); }
const TensorView& view_of(const KaonTensor* tensor) { return *reinterpret_cast<const TensorView*>(tensor); }

std::vector<KaonPort> ports_of(const std::vector<TensorInfo>& tensors) {
  std::vector<KaonPort> ports;
  for (const TensorInfo& tensor : tensors) {
    ports.push_back({&tensor});
    for (const Axis& axis : tensor.shape) ports.back().shape.push_back(axis.size.value_or(-1));
  }
  return ports;
}

template <class Model>
KaonSession* open(const Model& model, const KaonOptions* options) {
  const Session session(model, options != nullptr ? options->engine : SessionOptions{});
  return new KaonSession{session, ports_of(session.inputs()), ports_of(session.outputs())};
}

void set_input(KaonContext& context, std::string_view name, const TensorView& tensor) {
  const std::vector<TensorInfo>& initializers = context.session.overridable_initializers();
  const bool overrides = std::ranges::count(initializers, name, &TensorInfo::name) > 0;
  const std::vector<TensorInfo>& known = overrides ? initializers : context.session.inputs();
  const auto input = std::ranges::find(known, name, &TensorInfo::name);
  if (input == known.end()) invalid_argument("unknown input '", name, "'");
  if (tensor.data() == nullptr && tensor.size() > 0)
    invalid_argument("the data of input '", name, "' is null");
  if (const auto set = std::ranges::find(context.inputs, name, &Input::name); set != context.inputs.end()) {
    set->tensor = tensor;
  } else {
    context.inputs.push_back({input->name, tensor});
  }
}

template <class List>
auto* element_or_null(const List& list, std::size_t index) {
  return index < list.size() ? &list[index] : nullptr;
}

}  // namespace
}  // namespace kaon

using kaon::attempt;
using kaon::element_or_null;
using kaon::required;
using kaon::view_of;

const char* kaon_version() { return KAON_VERSION; }

KaonErrorCode kaon_error_code(const KaonError* error) { return error->code; }
const char* kaon_error_message(const KaonError* error) { return error->message.c_str(); }
void kaon_error_free(KaonError* error) {
  if (error != &kaon::out_of_memory) delete error;
}

KaonError* kaon_options_create(KaonOptions** options) {
  return attempt([&] {
    KaonOptions*& out = *required(options);
    out = new KaonOptions;
  });
}
KaonError* kaon_options_set(KaonOptions* options, const char* key, const char* value) {
  return attempt([&] { kaon::set_option(required(options)->engine, required(key), required(value)); });
}
KaonError* kaon_options_set_logger(KaonOptions* options, KaonLogLevel least, KaonLogger logger,
                                   void* user_data) {
  return attempt([&] {
    required(options)->engine.log_level = static_cast<kaon::LogLevel>(least);
    options->engine.logger = [log = required(logger), user_data](kaon::LogLevel level,
                                                                 std::string_view message) {
      log(user_data, static_cast<KaonLogLevel>(level), std::string(message).c_str());
    };
  });
}
void kaon_options_free(KaonOptions* options) { delete options; }

KaonError* kaon_session_from_file(const char* path, const KaonOptions* options, KaonSession** session) {
  return attempt([&] {
    KaonSession*& out = *required(session);
    out = kaon::open(std::filesystem::path(required(path)), options);
  });
}
KaonError* kaon_session_from_bytes(const void* bytes, size_t size, const KaonOptions* options,
                                   KaonSession** session) {
  return attempt([&] {
    KaonSession*& out = *required(session);
    out = kaon::open(std::span(static_cast<const std::byte*>(required(bytes)), size), options);
  });
}
size_t kaon_session_input_count(const KaonSession* session) { return session->inputs.size(); }
size_t kaon_session_output_count(const KaonSession* session) { return session->outputs.size(); }
const KaonPort* kaon_session_input(const KaonSession* session, size_t index) {
  return element_or_null(session->inputs, index);
}
const KaonPort* kaon_session_output(const KaonSession* session, size_t index) {
  return element_or_null(session->outputs, index);
}
const char* kaon_session_metadata(const KaonSession* session, const char* key) {
  for (const auto& [known, value] : session->engine.metadata().custom) {
    if (known == key) return value.c_str();
  }
  return nullptr;
}
void kaon_session_free(KaonSession* session) { delete session; }

const char* kaon_port_name(const KaonPort* port) { return port->info->name.c_str(); }
KaonType kaon_port_type(const KaonPort* port) { return static_cast<KaonType>(port->info->type); }
size_t kaon_port_rank(const KaonPort* port) { return port->shape.size(); }
const int64_t* kaon_port_shape(const KaonPort* port) { return port->shape.data(); }
const char* kaon_port_axis_name(const KaonPort* port, size_t axis) {
  return axis < port->shape.size() ? port->info->shape[axis].name.c_str() : nullptr;
}
const KaonTensor* kaon_port_map_keys(const KaonPort* port) {
  return kaon::handle_of(port->info->map_keys.get());
}

KaonError* kaon_context_create(const KaonSession* session, KaonContext** context) {
  return attempt([&] {
    KaonContext*& out = *required(context);
    out = new KaonContext{required(session)->engine, kaon::Context(session->engine)};
  });
}
KaonError* kaon_context_set_input(KaonContext* context, const char* name, KaonType type, const void* data,
                                  const int64_t* shape, size_t rank) {
  return attempt([&] {
    if (!kaon::onnx::is_supported_type(type)) kaon::invalid_argument("unknown element type ", type);
    const kaon::Shape sizes(std::span(rank > 0 ? required(shape) : shape, rank));
    kaon::set_input(*required(context), required(name), {static_cast<kaon::DataType>(type), data, sizes});
  });
}
KaonError* kaon_context_run(KaonContext* context) {
  return attempt([&] {
    required(context)->outputs = {};
    context->outputs = context->engine.run(context->inputs);
  });
}
void kaon_context_cancel(KaonContext* context) { context->engine.cancel(); }
void kaon_context_resume(KaonContext* context) { context->engine.resume(); }
const KaonTensor* kaon_context_output(const KaonContext* context, size_t index) {
  return kaon::handle_of(element_or_null(context->outputs, index));
}
void kaon_context_free(KaonContext* context) { delete context; }

KaonType kaon_tensor_type(const KaonTensor* tensor) { return static_cast<KaonType>(view_of(tensor).type()); }
size_t kaon_tensor_rank(const KaonTensor* tensor) { return view_of(tensor).shape().rank(); }
const int64_t* kaon_tensor_shape(const KaonTensor* tensor) { return view_of(tensor).shape().begin(); }
size_t kaon_tensor_element_count(const KaonTensor* tensor) { return view_of(tensor).size(); }
const void* kaon_tensor_data(const KaonTensor* tensor) { return view_of(tensor).data(); }
