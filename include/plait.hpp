// Plait for C++17: plait.h, which is the reference, with objects that release their handles, and
// with exceptions. Each object's `get` gives its handle, for use with the C functions.
//
//     plait::Session session("model.onnx");
//     auto outputs = session.run({{"pixels", plait::Value::wrap({1, 64}, pixels)}});
//     for (float each : outputs[0].elements<float>()) std::cout << each << '\n';
#ifndef PLAIT_HPP
#define PLAIT_HPP

#include "plait/context.hpp"
#include "plait/error.hpp"
#include "plait/options.hpp"
#include "plait/queue.hpp"
#include "plait/run.hpp"
#include "plait/session.hpp"
#include "plait/value.hpp"

namespace plait {

inline std::string version() { return plait_version(); }

}  // namespace plait

#endif  // PLAIT_HPP
