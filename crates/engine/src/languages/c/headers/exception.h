/* MSVC's `std::exception` takes a text. */
#include <ios>
#include <stdexcept>
namespace std {
struct exception_with_text : runtime_error {
    exception_with_text(const char *text = "Unknown exception") : runtime_error(text) {}
};
}
#define exception(...) exception_with_text(__VA_ARGS__)
