// Tensors and containers. Include plait.hpp, of which this is a part.
#ifndef PLAIT_VALUE_HPP
#define PLAIT_VALUE_HPP

#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace plait {

namespace detail {

template <class T> constexpr plait_type type_of() {
    if constexpr (std::is_same_v<T, float>) return PLAIT_FLOAT32;
    else if constexpr (std::is_same_v<T, double>) return PLAIT_FLOAT64;
    else if constexpr (std::is_same_v<T, bool>) return PLAIT_BOOL;
    else if constexpr (std::is_same_v<T, plait_string>) return PLAIT_STRING;
    else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "specialize plait::type_of for this type");
        constexpr plait_type types[2][4] = {{PLAIT_UINT8, PLAIT_UINT16, PLAIT_UINT32, PLAIT_UINT64},
                                            {PLAIT_INT8, PLAIT_INT16, PLAIT_INT32, PLAIT_INT64}};
        return types[std::is_signed_v<T>][sizeof(T) == 8 ? 3 : sizeof(T) / 2];
    }
}

}  // namespace detail

// The plait_type of an element. Specialize it for a type of your own, such as a 16-bit float.
template <class T> inline constexpr plait_type type_of = detail::type_of<T>();

// Elements, and what keeps them, if anything.
template <class T> class Span {
public:
    Span(T *data, size_t size, std::shared_ptr<void> owner = nullptr)
        : data_(data), size_(size), owner_(std::move(owner)) {}
    T *data() const { return data_; }
    size_t size() const { return size_; }
    T *begin() const { return data_; }
    T *end() const { return data_ + size_; }
    T &operator[](size_t i) const { return data_[i]; }

private:
    T *data_;
    size_t size_;
    std::shared_ptr<void> owner_;
};

using Shape = std::vector<int64_t>;

// Describes a tensor or a container. It keeps the Value that it came from, if any, as do its
// elements and its items.
class Tensor {
public:
    explicit Tensor(const plait_tensor &described) : c_(described) {}

    plait_type type() const { return c_.type; }
    Shape shape() const { return Shape(c_.shape, c_.shape + c_.rank); }
    void *data() const { return c_.data; }
    size_t bytes() const { return c_.bytes; }
    std::string_view device() const { return c_.device; }

    // Throws unless the elements are of type T, and lie on the host.
    template <class T> Span<const T> elements() const {
        if (device() != "cpu") {
            throw Error(PLAIT_INVALID_ARGUMENT, "the tensor lies on " + std::string(device()) + ": copy it to cpu");
        }
        if (type() == type_of<T>) return {static_cast<const T *>(data()), bytes() / sizeof(T), value_};
        throw Error(PLAIT_INVALID_ARGUMENT, "the tensor has the plait_type " + std::to_string(type()) +
                                                ", not " + std::to_string(type_of<T>));
    }

    // Copies the elements. `elements<plait_string>()` does not.
    std::vector<std::string> strings() const {
        std::vector<std::string> all;
        for (auto &each : elements<plait_string>()) all.emplace_back(each.data, each.bytes);
        return all;
    }

    // The items of a sequence, the keys and the values of a map, or the item of an optional, if any.
    std::vector<Tensor> items() const {
        std::vector<Tensor> all;
        for (size_t i = 0; i < c_.item_count; i++) all.push_back(Tensor(*c_.items[i], value_));
        return all;
    }

private:
    friend class Value;
    Tensor(const plait_tensor &described, std::shared_ptr<plait_value> value)
        : c_(described), value_(std::move(value)) {}

    plait_tensor c_;
    std::shared_ptr<plait_value> value_;
};

// An input or an output of a run. Copies share it.
class Value : public Tensor {
public:
    // Takes over a handle, and keeps `memory` until that is released.
    explicit Value(plait_value *handle, std::shared_ptr<void> memory = nullptr)
        : Value(std::shared_ptr<plait_value>(handle, [memory](auto *h) { plait_value_release(h); })) {}

    // Borrows memory of any type, which must last for as long as the value is used.
    static Value wrap(plait_type type, const Shape &shape, const void *data, size_t bytes) {
        return Value(wrapped(type, shape, data, bytes));
    }

    // Borrows an array, a vector or a span. One that is moved in is kept, as are std::strings.
    template <class Elements> static Value wrap(const Shape &shape, Elements &&elements) {
        using T = std::decay_t<decltype(*std::data(elements))>;
        if constexpr (std::is_convertible_v<T, std::string_view>) {
            using Kept = std::pair<std::vector<std::string>, std::vector<plait_string>>;
            auto kept = std::make_shared<Kept>();
            for (auto &each : elements) kept->first.emplace_back(each);
            for (auto &each : kept->first) kept->second.push_back({each.data(), each.size()});
            return Value(wrapped(shape, kept->second), kept);
        } else if constexpr (std::is_lvalue_reference_v<Elements>) {
            return Value(wrapped(shape, elements));
        } else {
            auto kept = std::make_shared<std::remove_const_t<Elements>>(std::move(elements));
            return Value(wrapped(shape, *kept), kept);
        }
    }

    // Borrows numbers in the memory of a device, aligned to 16 bytes.
    static Value wrap_device(const std::string &device, plait_type type, const Shape &shape, const void *data,
                             size_t bytes) {
        return Value(detail::result<plait_value *>(plait_value_wrap_device, detail::c_str(device), type,
                                                   shape.data(), shape.size(), data, bytes));
    }

    // Copies a tensor of numbers to a device, or to "cpu".
    Value copy_to(const std::string &device) const {
        return Value(detail::result<plait_value *>(plait_value_copy, get(), detail::c_str(device)));
    }

    // Makes a container with a copy of the items. `type_name` is as in Port.
    static Value compose(const std::string &type_name, const std::vector<Value> &items) {
        std::vector<plait_value *> handles;
        for (auto &item : items) handles.push_back(item.get());
        return Value(detail::result<plait_value *>(plait_value_compose, detail::c_str(type_name),
                                                   handles.data(), handles.size()));
    }

    plait_value *get() const { return value_.get(); }

private:
    explicit Value(const std::shared_ptr<plait_value> &handle)
        : Tensor(detail::result<plait_tensor>(plait_value_tensor, handle.get()), handle) {}

    static plait_value *wrapped(plait_type type, const Shape &shape, const void *data, size_t bytes) {
        return detail::result<plait_value *>(plait_value_wrap, type, shape.data(), shape.size(), data, bytes);
    }

    template <class Elements> static plait_value *wrapped(const Shape &shape, Elements &elements) {
        using T = std::decay_t<decltype(*std::data(elements))>;
        return wrapped(type_of<T>, shape, std::data(elements), std::size(elements) * sizeof(T));
    }
};

}  // namespace plait

#endif  // PLAIT_VALUE_HPP
