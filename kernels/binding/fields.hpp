// FIELDS(paths, slack, margin) lists each of those fields of `paths` with its name, so that an array has the
// same name in a C++ struct and in a Python dictionary.
#pragma once

// A macro cannot call itself, so each step leaves the next for another scan. These scans serve 40 fields.
#define FIELDS(object, ...) SCAN_40(FIELD_STEP(object, __VA_ARGS__))
#define FIELD_STEP(object, field, ...) \
  std::pair(#field, &object.field) __VA_OPT__(, NEXT_STEP LATER(object, __VA_ARGS__))
#define NEXT_STEP() FIELD_STEP
#define LATER ()
#define SCAN_40(...) SCAN_13(SCAN_13(SCAN_13(__VA_ARGS__)))
#define SCAN_13(...) SCAN_3(SCAN_3(SCAN_3(SCAN_3(__VA_ARGS__))))
#define SCAN_3(...) SCAN(SCAN(__VA_ARGS__))
#define SCAN(...) __VA_ARGS__
