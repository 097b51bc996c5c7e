/* Runs the model that examples/particle_flow/make_model.py writes, on an event of three elements.

   cc main.c $(kaon config --cflags --libs) */
#include <kaon/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(KaonError* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", kaon_error_message(error));
  kaon_error_free(error);
  exit(EXIT_FAILURE);
}

int main(void) {
  KaonSession* session;
  KaonContext* context;
  check(kaon_session_from_file("particle_flow.onnx", NULL, &session));
  check(kaon_context_create(session, &context));

  const int64_t shape[] = {3, 17};
  float elements[3 * 17];
  for (int i = 0; i < 3 * 17; ++i) elements[i] = 0.5F;
  check(kaon_context_set_input(context, "elements", KAON_FLOAT32, elements, shape, 2));
  check(kaon_context_run(context));

  const KaonTensor* classes = kaon_context_output(context, 0);
  const float* probabilities = kaon_tensor_data(classes);
  for (size_t i = 0; i < kaon_tensor_element_count(classes); ++i) printf("%g\n", probabilities[i]);

  kaon_context_free(context);
  kaon_session_free(session);
  return EXIT_SUCCESS;
}
