"""The functions give the results and gradients of their recurrences, or refuse a call."""

import collections
import itertools
import shlex
import unittest
from unittest import mock

import harness
import torch
from harness import DEVICE, assert_agree, gate, normal, offsets, ops, state
from torch.autograd import forward_ad

H, K, V, D = 2, 16, 32, 24


def delta_rule(*shape, dtype=torch.bfloat16):
    """q, k, v, a and b."""
    return [normal(*shape, width, dtype=dtype, times=0.2) for width in (K, K, V, K, K)]


class Results(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def test_one_export_covers_states_offsets_and_gradients(self):
        packings = [None, offsets(0, 0, 9, 40), offsets(0, 40, dtype=torch.int32)]
        for cu_seqlens, initial, final in itertools.product(packings, (False, True), (False, True)):
            with self.subTest(cu_seqlens=cu_seqlens, initial=initial, final=final):
                batch, count = (3, 3) if cu_seqlens is None else (1, len(cu_seqlens) - 1)
                inputs = [normal(batch, 40, D), gate(batch, 40, D)] + [state(count, D)] * initial
                got = ops.chunk_hgrn(*inputs, output_final_state=final, offsets=cu_seqlens)
                want = harness.hgrn(*inputs, cu_seqlens=cu_seqlens)
                self.assertEqual(got[1] is None, not final)
                assert_agree(got[: 1 + final], want[: 1 + final], inputs)

    def test_gradient_of_the_final_state_alone(self):
        inputs = normal(2, 5, D), gate(2, 5, D)
        got = ops.chunk_hgrn(*inputs, output_final_state=True)
        assert_agree(got[1:], harness.hgrn(*inputs)[1:], inputs)

    def test_a_final_state_that_is_not_wanted_is_not_allocated(self):
        x, g = normal(2, 5, D), gate(2, 5, D)
        with mock.patch.object(torch, "empty", wraps=torch.empty) as empty:
            ops.chunk_hgrn(x, g)
        self.assertEqual([call.args[0] for call in empty.call_args_list], [(2, 5, D)])
        self.assertEqual(ops.operators["hgrn"](x=x, g=g)[1].shape, (2, D))

    def test_no_steps_pass_the_state_through(self):
        h0 = state(2, D)
        o, ht = ops.chunk_hgrn(normal(2, 0, D), gate(2, 0, D), h0, True)
        self.assertEqual(o.shape, (2, 0, D))
        assert_agree([ht], [h0 * 1], [h0], torch.float32)
        self.assertEqual(ops.chunk_hgrn(normal(0, 4, D), gate(0, 4, D))[0].shape, (0, 4, D))

    def test_gla_packed_reversed_and_scaled(self):
        q, k, v, _, _ = delta_rule(1, 50, H)
        g, gk, h0 = gate(1, 50, H, dtype=torch.float32), gate(1, 50, H, K), state(3, H, K, V)
        cu_seqlens, zero = offsets(0, 7, 7, 50, dtype=torch.int32), torch.zeros_like(q)
        for scale in (0.3, 2):
            got = ops.fused_recurrent(q, k, v, g, gk, None, scale, h0, True, True, cu_seqlens)
            options = {"cu_seqlens": cu_seqlens, "reverse": True}
            want = harness.dplr(q, k, v, zero, zero, g[..., None] + gk, h0, scale, **options)
            assert_agree(got, want, [q, k, v, g, gk, h0])

    def test_iplr_head_first(self):
        inputs = delta_rule(2, 3, 21, dtype=torch.float16)
        o, ht = ops.fused_recurrent_iplr_delta_rule(*inputs, head_first=True)
        usual = [each.transpose(1, 2) for each in inputs]
        zero, h0 = torch.zeros_like(usual[0]), o.new_zeros(2, 3, K, V)
        want, _ = harness.dplr(*usual, zero, h0, K**-0.5)
        self.assertIsNone(ht)
        assert_agree([o], [want.transpose(1, 2)], inputs, torch.float16)

    def test_dplr_at_any_batch_length_and_head_count(self):
        for shape in (2, 37, H), (1, 70, 1), (3, 1, 3):
            inputs = [*delta_rule(*shape), gate(*shape, K)]
            h0 = state(shape[0], shape[2], K, V)
            want = harness.dplr(*inputs, h0, K**-0.5)
            with torch.inference_mode():
                assert_agree(ops.chunk_dplr_delta_rule(*inputs, None, h0, True), want)
            got = ops.chunk_dplr_delta_rule(*inputs, None, h0, True, safe_gate=True)
            assert_agree(got, want, [*inputs, h0])

    def test_m2rnn_packed_without_batch_axis_and_clipped(self):
        shapes = (19, 1, K), (19, H, K), (19, H, V), (H, V, V), (19, H), (2, H, K, V)
        inputs = [normal(*shape, dtype=torch.float32, times=0.2) for shape in shapes]
        q, k, v, w, f, h0 = inputs
        cu_seqlens = offsets(0, 8, 19)
        got = ops.m2rnn(*inputs, -0.25, cu_seqlens, 11)
        o, ht = harness.m2rnn(q[None], k[None], v[None], w, f[None], h0, 0.25, cu_seqlens)
        assert_agree(got, [o[0], ht], inputs, torch.float32)
        alone, none = ops.m2rnn(*inputs, -0.25, cu_seqlens, output_final_state=False)
        self.assertIsNone(none)
        self.assertTrue(torch.equal(alone, got[0]))

    def test_any_other_kernel_by_name(self):
        x = torch.randn(5, 37, device=DEVICE)
        assert_agree(ops.operators["softmax"](x=x), [x.softmax(-1)], dtype=torch.float32)


class Views(unittest.TestCase):
    def copies(self, x, g):
        """Checks a call, and counts the copies that its forward pass makes."""
        clone = mock.Mock(wraps=torch.clone)
        with mock.patch.object(torch.Tensor, "clone", lambda x, **options: clone(x, **options)):
            got = ops.chunk_hgrn(x, g)
        assert_agree(got[:1], harness.hgrn(x, g)[:1], [x, g])
        return clone.call_count

    def test_outer_strides_need_no_copy(self):
        fused = gate(2, 9, 2 * D)
        self.assertEqual(self.copies(fused[..., :D], fused[..., D:]), 0)
        self.assertEqual(self.copies(normal(9, 2, D).transpose(0, 1), gate(D).expand(2, 9, D)), 0)

    def test_only_a_misaligned_tensor_is_copied(self):
        shifted = normal(2 * 9 * D + 1)[1:].view(2, 9, D)
        for x in shifted, normal(2, 9, D + 1)[..., :D], normal(2, D, 9).transpose(1, 2):
            self.assertEqual(self.copies(x, gate(2, 9, D)), 1)

    def test_gradient_of_a_sum(self):
        x, g = normal(2, 9, D), gate(2, 9, D)
        got, want = (f(x, g)[0].sum() for f in (ops.chunk_hgrn, harness.hgrn))
        assert_agree(torch.autograd.grad(got, [x, g]), torch.autograd.grad(want, [x, g]))


class Refusals(unittest.TestCase):
    def test_wrong_tensors(self):
        x, g = normal(1, 8, D), gate(1, 8, D)
        for message, arguments in {
            r"'g' has shape \[1, 7, 24\] but must be \[B, T, D\] = \[1, 8, 24\]": (x, g[:, 1:]),
            r"'x' has shape \[8, 24\] but must be \[B, T, D\]": (x[0], g),
            "'g' is missing": (x, None),
            "'g' is torch.float16 but must be .* as 'x' is torch.bfloat16": (x, g.half()),
            "'x' is torch.float64": (x.double(), g),
            "'g' is on meta": (x, g.to("meta")),
            "'x' is on meta; move it to a CUDA device": (x.to("meta"), g),
            "'h0' has shape": (x, g, state(1, D), False, offsets(0, 3, 8)),
            "B must be 1, not 2": (normal(2, 8, D), gate(2, 8, D), None, False, offsets(0, 8)),
            "'cu_seqlens' is empty": (x, g, None, False, offsets()),
            "takes tensors, not a list": (x, g, None, False, [0, 8]),
        }.items():
            with self.subTest(message), self.assertRaisesRegex((ValueError, TypeError), message):
                ops.chunk_hgrn(*arguments)
        with self.assertRaisesRegex(TypeError, "only one"):
            ops.chunk_hgrn(x, g, cu_seqlens=offsets(0, 8), offsets=offsets(0, 8))

    def test_bad_offsets(self):
        x, g = normal(1, 8, D), gate(1, 8, D)
        faults = {"ends at 5": (0, 5), "starts at 1": (1, 8), "falls from 6 to 4": (0, 6, 4, 8)}
        for message, values in faults.items():
            with self.assertRaisesRegex(ValueError, f"{message}.*must rise from 0 to T = 8"):
                ops.chunk_hgrn(x, g, cu_seqlens=offsets(*values))

    def test_offsets_are_read_again_only_after_a_change(self):
        x, g, cu_seqlens = normal(1, 8, D), gate(1, 8, D), offsets(0, 3, 8)
        ops.chunk_hgrn(x, g, cu_seqlens=cu_seqlens)
        with mock.patch.object(torch.Tensor, "tolist", side_effect=AssertionError):
            ops.chunk_hgrn(x, g, cu_seqlens=cu_seqlens)
        with self.assertRaisesRegex(ValueError, "ends at 8"):
            ops.chunk_hgrn(x[:, :4], g[:, :4], cu_seqlens=cu_seqlens)
        for mode in torch.no_grad, torch.inference_mode:
            with mode():
                cu_seqlens = offsets(0, 3, 8)
                ops.chunk_hgrn(x, g, cu_seqlens=cu_seqlens)
                cu_seqlens[-1] = 9
                with self.assertRaisesRegex(ValueError, "ends at 9"):
                    ops.chunk_hgrn(x, g, cu_seqlens=cu_seqlens)

    def test_second_derivative(self):
        x, g = normal(1, 4, D), gate(1, 4, D)
        (dx,) = torch.autograd.grad(ops.chunk_hgrn(x, g)[0].sum(), x, create_graph=True)
        with self.assertRaisesRegex(RuntimeError, "no autograd formula"):
            dx.sum().backward()

    def test_forward_mode_derivative(self):
        x, g = normal(1, 4, D).detach(), gate(1, 4, D).detach()
        with forward_ad.dual_level(), self.assertRaisesRegex(NotImplementedError, "jvp"):
            ops.chunk_hgrn(forward_ad.make_dual(x, x), g)

    def test_a_missing_variant_names_the_command_that_exports_it(self):
        q, k, v, _, _ = delta_rule(1, 3, H)
        h0, f = normal(1, H, K, V), normal(1, 3, 1, dtype=torch.float32)
        gv = gate(1, 3, H, V, dtype=torch.float32)
        for call in (
            lambda: ops.chunk_hgrn(normal(1, 3, 7, dtype=torch.float16), state(1, 3, 7)),
            lambda: ops.fused_recurrent(q, k, v, gv=gv, initial_state=h0, reverse=True),
            lambda: ops.m2rnn(q, k[:, :, :1], v, normal(1, V, V), f),
        ):
            with self.assertRaises(ops.NotExportedError) as refusal:
                call()
            command = shlex.split(str(refusal.exception).split("run: ")[1])
            self.assertEqual(command[-5:], [command[-1], "&&", "pip", "install", command[-1]])
            harness.tilesmith(*command[1:-4], "--exact")
            self.assertTrue(call()[0].isfinite().all())


class Plans(unittest.TestCase):
    def test_rows_of_a_free_length_take_wide_accesses_when_they_can(self):
        for length, vector in ((37, 1), (38, 1), (40, 4)):
            a, b = torch.randn(3, length, device=DEVICE), torch.randn(length, 8, device=DEVICE)
            with mock.patch.object(ops._plans, "find", wraps=ops._plans.find) as find:
                (c,) = ops.operators["matmul"](a=a, b=b)
            assert_agree([c], [a.double() @ b.double()], dtype=torch.float32)
            plan = ops._plans.find(*find.call_args.args)
            self.assertEqual(plan["launches"][0]["vector"]["a"], vector)

    def test_sizes_choose_the_nearest_winner_that_is_not_far_below(self):
        default = {"tuned_for": [{"heads": 512, "length": 4096}]}
        decode = {"tuned_for": [{"heads": 1024, "length": 1}]}
        split = {"tuned_for": [{"heads": 4, "length": 32768}, {"heads": 64, "length": 1024}]}
        for heads, length, plans, expected in (
            (32, 1, [default, decode, split], decode),
            (1, 1, [default, decode, split], decode),
            (2, 50000, [default, decode, split], split),
            (64, 1000, [default, decode, split], split),
            (300, 3000, [default, decode, split], default),
            (1024, 16, [{}, decode], decode),
            (1024, 17, [{}, decode], {}),
        ):
            sizes = {"heads": heads, "length": length}
            self.assertEqual(ops._plans.nearest(plans, sizes), expected, sizes)

    def test_the_suggested_shape_suits_a_kernel_with_integer_and_optional_inputs(self):
        def tensor(shape, dtype, optional=False):
            unrelated = {"role": "in", "dtype_of": None, "present_with": None}
            return {"shape": shape, "dtypes": [dtype], "optional": optional, **unrelated}

        tensors = {"ids": tensor(["n"], "i32"), "bias": tensor(["n"], "f16", optional=True)}
        data = collections.defaultdict(dict, program="lookup", tensors=tensors)
        signature = ops._signature.Signature(data)
        given = {"ids": torch.zeros(3, dtype=torch.int32), "bias": torch.zeros(3).half()}
        shape = ops._plans._shape(signature, signature.bind(given, False, ()), ())
        self.assertEqual(shape, "n=3,dtype=f16,dtypes.ids=i32,with=bias")

    def test_expressions(self):
        for text, value in {
            "((B * (T / 32)) + N)": 7,
            "min(ceil(T / 32), max(B, 9))": 3,
            "(ceil(T / (B + -2)) + (T / 0))": 0,
            "((N + -4) / 2)": 0,
            "min": 5,
        }.items():
            dimensions = {"B": 2, "T": 65, "N": 3, "min": 5}
            self.assertEqual(ops._expressions.evaluate(text, dimensions), value, text)
