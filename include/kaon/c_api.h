/* Kaon's C API, for other languages. All handles are opaque.

   A function that can fail returns an error, which the caller frees, or NULL for success. The other functions
   take handles that are not NULL, except that freeing NULL does nothing. A returned pointer that is const
   lives as long as the handle that it came from, unless stated. */
#ifndef KAON_C_API_H
#define KAON_C_API_H

#include <stddef.h>
#include <stdint.h>

#include "kaon/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */
typedef enum KaonErrorCode {
  KAON_IO,
  KAON_INVALID_MODEL,
  KAON_UNSUPPORTED,
  KAON_INVALID_ARGUMENT,
  KAON_OUT_OF_MEMORY,
  KAON_CANCELLED,
  KAON_DEVICE,
  KAON_INTERNAL = 100
} KaonErrorCode;

/* The values are those of ONNX's TensorProto.DataType. */
enum {
  KAON_FLOAT32 = 1,
  KAON_UINT8 = 2,
  KAON_INT8 = 3,
  KAON_UINT16 = 4,
  KAON_INT16 = 5,
  KAON_INT32 = 6,
  KAON_INT64 = 7,
  KAON_STRING = 8, /* an element is a const char* to UTF-8 text that ends with a NUL */
  KAON_BOOL = 9,
  KAON_FLOAT16 = 10,
  KAON_FLOAT64 = 11,
  KAON_UINT32 = 12,
  KAON_UINT64 = 13,
  KAON_BFLOAT16 = 16
};

typedef enum KaonLogLevel { KAON_DEBUG, KAON_INFO, KAON_WARNING } KaonLogLevel;
/* NOLINTEND(readability-identifier-naming) */

typedef int32_t KaonType;
typedef void (*KaonLogger)(void* user_data, KaonLogLevel level, const char* message);

typedef struct KaonError KaonError;
typedef struct KaonOptions KaonOptions;
/* A loaded model. Any number of threads may use it at once. */
typedef struct KaonSession KaonSession;
/* An input or an output as the model declares it. */
typedef struct KaonPort KaonPort;
/* One thread's inputs, outputs and scratch memory. It may outlive its session. */
typedef struct KaonContext KaonContext;
/* Dense and row-major. */
typedef struct KaonTensor KaonTensor;

KAON_API const char* kaon_version(void);

KAON_API KaonErrorCode kaon_error_code(const KaonError* error);
KAON_API const char* kaon_error_message(const KaonError* error);
KAON_API void kaon_error_free(KaonError* error);

KAON_API KaonError* kaon_options_create(KaonOptions** options);
/* The keys are "device", "threads", "precision", "isa", "external_data_folder" and "memory_limit", as in
 * kaon::SessionOptions. */
KAON_API KaonError* kaon_options_set(KaonOptions* options, const char* key, const char* value);
/* `logger` receives the messages of level `least` and above. */
KAON_API KaonError* kaon_options_set_logger(KaonOptions* options, KaonLogLevel least, KaonLogger logger,
                                            void* user_data);
KAON_API void kaon_options_free(KaonOptions* options);

/* `options` may be NULL. Neither it nor the bytes are needed afterwards. */
KAON_API KaonError* kaon_session_from_file(const char* path, const KaonOptions* options,
                                           KaonSession** session);
KAON_API KaonError* kaon_session_from_bytes(const void* bytes, size_t size, const KaonOptions* options,
                                            KaonSession** session);
KAON_API size_t kaon_session_input_count(const KaonSession* session);
KAON_API size_t kaon_session_output_count(const KaonSession* session);
/* These three return NULL if there is no such thing. */
KAON_API const KaonPort* kaon_session_input(const KaonSession* session, size_t index);
KAON_API const KaonPort* kaon_session_output(const KaonSession* session, size_t index);
KAON_API const char* kaon_session_metadata(const KaonSession* session, const char* key);
KAON_API void kaon_session_free(KaonSession* session);

KAON_API const char* kaon_port_name(const KaonPort* port);
KAON_API KaonType kaon_port_type(const KaonPort* port);
KAON_API size_t kaon_port_rank(const KaonPort* port);
/* A size is -1 where each call chooses it. */
KAON_API const int64_t* kaon_port_shape(const KaonPort* port);
/* Empty for an axis without a name, and NULL past the last. */
KAON_API const char* kaon_port_axis_name(const KaonPort* port, size_t axis);
/* The keys of the columns, if the model declares this output as a sequence of maps; else NULL. */
KAON_API const KaonTensor* kaon_port_map_keys(const KaonPort* port);

KAON_API KaonError* kaon_context_create(const KaonSession* session, KaonContext** context);
/* Every run reads `data` in place, until the input is set again. */
KAON_API KaonError* kaon_context_set_input(KaonContext* context, const char* name, KaonType type,
                                           const void* data, const int64_t* shape, size_t rank);
KAON_API KaonError* kaon_context_run(KaonContext* context);
/* Any thread, or a signal handler, may call these. Between them, a run that is in a Loop or a Scan, or gets
   to one, fails with KAON_CANCELLED. */
KAON_API void kaon_context_cancel(KaonContext* context);
KAON_API void kaon_context_resume(KaonContext* context);
/* Valid until the next run. NULL past the last output, and unless the last run succeeded. */
KAON_API const KaonTensor* kaon_context_output(const KaonContext* context, size_t index);
KAON_API void kaon_context_free(KaonContext* context);

KAON_API KaonType kaon_tensor_type(const KaonTensor* tensor);
KAON_API size_t kaon_tensor_rank(const KaonTensor* tensor);
KAON_API const int64_t* kaon_tensor_shape(const KaonTensor* tensor);
KAON_API size_t kaon_tensor_element_count(const KaonTensor* tensor);
KAON_API const void* kaon_tensor_data(const KaonTensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
