// Streams of batches. Include plait.hpp, of which this is a part.
#ifndef PLAIT_QUEUE_HPP
#define PLAIT_QUEUE_HPP

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "session.hpp"

namespace plait {

// Runs that overlap, and whose results keep their order. Any threads may push and pop. Its
// destructor cancels the runs that are left.
class Queue {
public:
    Queue(Session session, size_t capacity)
        : session_(std::move(session)),
          handle_(detail::result<plait_queue *>(plait_queue_create, session_.get(), capacity)) {}

    // Waits while the queue is full, and then starts a run, as Session::run_async does.
    void push(Inputs inputs, Outputs outputs = {}, const RunOptions *options = nullptr) {
        auto run = session_.prepare(std::move(inputs), std::move(outputs), options);
        std::lock_guard turn(pushing_);
        run.ask(plait_queue_push, get());
        std::lock_guard lock(changing_);
        runs_.push_back(std::move(run));
        changed_.notify_one();
    }

    // Says that nothing more will be pushed. A push that is waiting throws, as do later ones.
    void end() {
        check(plait_queue_end(get()));
        std::scoped_lock lock(pushing_, changing_);
        ended_ = true;
        changed_.notify_one();
    }

    // Waits for the oldest run, and returns its outputs or throws its failure. It returns nothing
    // once the queue is ended and empty.
    std::optional<std::vector<Value>> pop() {
        std::lock_guard turn(popping_);
        std::unique_lock lock(changing_);
        changed_.wait(lock, [&] { return ended_ || !runs_.empty(); });
        if (runs_.empty()) return std::nullopt;
        auto run = std::move(runs_.front());
        runs_.pop_front();
        lock.unlock();
        detail::result<bool>(plait_queue_pop, get(), run.results.data(), run.results.size());
        return run.take(run.results.data());
    }

    plait_queue *get() const { return handle_.get(); }

private:
    Session session_;
    std::mutex pushing_, popping_, changing_;  // The first two keep `runs_` in the queue's order.
    std::condition_variable changed_;
    std::deque<detail::Run> runs_;
    bool ended_ = false;
    detail::Handle<plait_queue, plait_queue_release> handle_;  // released first, which ends the runs
};

}  // namespace plait

#endif  // PLAIT_QUEUE_HPP
