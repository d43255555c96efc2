// Failures, and calling the C functions. Include plait.hpp, of which this is a part.
#ifndef PLAIT_ERROR_HPP
#define PLAIT_ERROR_HPP

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "../plait.h"

namespace plait {

// A failure. It changes nothing, and every object stays usable.
class Error : public std::runtime_error {
public:
    Error(plait_code code, const std::string &message) : std::runtime_error(message), code_(code) {}
    plait_code code() const noexcept { return code_; }

private:
    plait_code code_;
};

// Throws the failure that a C function has returned, if any, and releases it.
inline void check(plait_status *status) {
    if (!status) return;
    std::unique_ptr<plait_status, void (*)(plait_status *)> owned(status, plait_status_release);
    throw Error(plait_status_code(status), plait_status_message(status));
}

namespace detail {

template <class T, void (*release)(T *)> struct Releaser {
    void operator()(T *handle) const { release(handle); }
};
template <class T, void (*release)(T *)> using Handle = std::unique_ptr<T, Releaser<T, release>>;

// Calls a C function, and returns what it stores through its last parameter.
template <class T, class Function, class... Arguments> T result(Function function, Arguments... arguments) {
    T stored{};
    if constexpr (std::is_class_v<T>) stored.struct_size = sizeof stored;
    check(function(arguments..., &stored));
    return stored;
}

// C would take a string with a zero byte for a shorter one.
inline const char *c_str(const std::string &text) {
    if (text.find('\0') == text.npos) return text.c_str();
    throw Error(PLAIT_INVALID_ARGUMENT, '"' + std::string(text.c_str()) + "...\" holds a zero byte");
}

}  // namespace detail

}  // namespace plait

#endif  // PLAIT_ERROR_HPP
