"""The functions under PyTorch's compiler, checkpoints, threads, streams and graphs."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import harness
import torch
from harness import GPU, assert_agree, gate, normal, offsets, ops, state
from test_functions import D, H, K, V, delta_rule
from torch.utils.checkpoint import checkpoint

# On the CPU, Inductor would need a C++ compiler.
BACKEND = "inductor" if GPU else "aot_eager"


def dplr_inputs(batch, time):
    return [*delta_rule(batch, time, H), gate(batch, time, H, K), state(batch, H, K, V)]


def dplr(q, k, v, a, b, gk, h0):
    o, ht = ops.chunk_dplr_delta_rule(q * 2, k, v, a, b, gk, None, h0, True)
    return o * 2, ht


def hgrn(x, g, cu_seqlens=None):
    return ops.chunk_hgrn(x, g, cu_seqlens=cu_seqlens)[:1]


class Tracing(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        torch.compiler.reset()

    def test_one_graph_serves_every_batch_and_length(self):
        compiled = torch.compile(dplr, fullgraph=True, dynamic=True, backend=BACKEND)
        for stance, shape in ("default", (3, 40)), ("fail_on_recompile", (4, 70)):
            with torch.compiler.set_stance(stance):
                inputs = dplr_inputs(*shape)
                assert_agree(compiled(*inputs), dplr(*inputs), inputs)

    def test_compiled_call_checks_offsets_and_needs_no_unused_gradient(self):
        compiled = torch.compile(hgrn, fullgraph=True, backend=BACKEND)
        x, g, cu_seqlens = normal(1, 8, D), gate(1, 8, D), offsets(0, 3, 8)
        want = harness.hgrn(x, g, None, cu_seqlens)[:1]
        assert_agree(compiled(x, g, cu_seqlens), want, [x, g])
        with self.assertRaisesRegex(ValueError, "ends at 7"):
            compiled(x, g, offsets(0, 3, 7))

    def test_compiled_head_first_and_options(self):
        def both(q, k, v, g, gk, h0, cu_seqlens):
            options = {"scale": 0.5, "reverse": True, "cu_seqlens": cu_seqlens, "head_first": True}
            return ops.fused_recurrent(
                q, k, v, g, gk, initial_state=h0, output_final_state=True, **options
            )

        inputs = [
            *delta_rule(1, H, 9)[:3],
            gate(1, H, 9, dtype=torch.float32),
            gate(1, H, 9, K),
            state(1, H, K, V),
        ]
        cu_seqlens = offsets(0, 9, dtype=torch.int32)
        compiled = torch.compile(both, fullgraph=True, backend=BACKEND)
        assert_agree(compiled(*inputs, cu_seqlens), both(*inputs, cu_seqlens), inputs)

    def test_schema_fake_and_autograd_registration(self):
        tensors = offsets(0, 3, 8), normal(1, 8, D), gate(1, 8, D), state(2, D)
        for final in True, False:
            report = torch.library.opcheck(
                torch.ops.tilesmith.hgrn_forward, (*tensors, final, True)
            )
            self.assertEqual(set(report.values()), {"SUCCESS"})

    def test_activation_checkpoints(self):
        for reentrant in False, True:
            x, g = normal(2, 9, D), gate(2, 9, D)
            checkpoint(hgrn, x, g, use_reentrant=reentrant)[0].sum().backward()
            assert_agree([x.grad, g.grad], torch.autograd.grad(hgrn(x, g)[0].sum(), [x, g]))

    def test_threads_share_a_shape(self):
        calls = [(normal(2, 9, D), gate(2, 9, D)) for _ in range(8)]
        with ThreadPoolExecutor(4) as pool:
            for call, got in zip(calls, pool.map(lambda call: hgrn(*call), calls), strict=True):
                assert_agree(got, harness.hgrn(*call)[:1])


@unittest.skipUnless(GPU, "needs a GPU")
class Streams(unittest.TestCase):
    def test_a_call_follows_the_work_of_the_current_stream(self):
        x, g = normal(2, 9, D), gate(2, 9, D)
        want = hgrn(x * 3, g)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100_000_000)
            got = hgrn(x * 3, g)
        torch.cuda.synchronize()
        self.assertTrue(torch.equal(got[0], want[0]))

    def test_a_graph_replays_both_passes_on_new_values(self):
        inputs, x, g = dplr_inputs(2, 40), normal(1, 8, D), gate(1, 8, D)

        def step(cu_seqlens):
            results = *dplr(*inputs), *hgrn(x, g, cu_seqlens)
            gradients = torch.autograd.grad(sum(r.sum() for r in results), [*inputs, x, g])
            return [each.detach() for each in (*results, *gradients)]

        stream, graph, cu_seqlens = torch.cuda.Stream(), torch.cuda.CUDAGraph(), offsets(0, 3, 8)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            step(offsets(0, 1, 8))
        with torch.cuda.graph(graph, stream=stream):
            got = step(cu_seqlens)
        with torch.no_grad():
            inputs[2].normal_()
            cu_seqlens[1] = 6
        graph.replay()
        for ours, eager in zip(got, step(cu_seqlens), strict=True):
            self.assertTrue(torch.equal(ours, eager))

    def test_the_compilers_own_graphs(self):
        compiled = torch.compile(dplr, fullgraph=True, mode="reduce-overhead")
        for _ in range(4):
            torch.compiler.cudagraph_mark_step_begin()
            inputs = dplr_inputs(2, 40)
            assert_agree(compiled(*inputs), dplr(*inputs), inputs)
