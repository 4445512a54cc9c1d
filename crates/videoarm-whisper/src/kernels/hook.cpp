// Offers every operation of ggml's CPU backend to a function of ours first.
//
// ggml asks its "extra buffer types" before it computes an operation itself. This one holds no
// tensors, so whatever it declines runs as usual.

#include "ggml-backend.h"
#include "traits.h"

namespace {

using compute_fn = bool (*)(const ggml_tensor *op, int thread, int threads);

struct hook final : ggml::cpu::extra_buffer_type, ggml::cpu::tensor_traits {
    compute_fn compute = nullptr;

    bool supports_op(ggml_backend_dev_t, const ggml_tensor *) override { return false; }
    ggml::cpu::tensor_traits *get_tensor_traits(const ggml_tensor *) override { return this; }
    bool work_size(int, const ggml_tensor *, size_t &) override { return false; }
    bool compute_forward(ggml_compute_params *params, ggml_tensor *op) override {
        return compute(op, params->ith, params->nth);
    }
};

} // namespace

extern "C" void videoarm_hook_ggml(compute_fn compute) {
    // Never freed: threads may still be computing while the process exits.
    auto *instance = new hook;
    instance->compute = compute;
    auto *type = new ggml_backend_buffer_type(*ggml_backend_cpu_buffer_type());
    type->context = static_cast<ggml::cpu::extra_buffer_type *>(instance);
    ggml_backend_cpu_get_extra_buffer_types().push_back(type);
}
