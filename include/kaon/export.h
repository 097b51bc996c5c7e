#pragma once

// The library is built with hidden visibility; only what carries this mark leaves it.
#define KAON_API __attribute__((visibility("default")))
