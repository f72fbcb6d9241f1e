import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.Flag;
import dev.tilesmith.dsl.Kernel;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.Scalar;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.runtime.Operator;

/** Users' kernels whose names and words mean something in Java. */
final class Awkward {
  static final Operator $THRICE = new Operator("3x", new Fill(3), null);
  private static final Operator SECRET = new Operator("secret", new Fill(4), null);

  /** Named as a class that launchers have. */
  static final class Outputs extends Kernel {
    private final Dim n = dim("N");
    private final Tensor first = in("class", n), second = in("a_b", n), third = in("a-b", n);
    private final Tensor extra = in("of", n).optional(), unused = in("self", n).optional();
    private final Tensor sum = out("close", n), copy = out("hashCode", n);
    private final Scalar factor = scalar("wait");
    private final Flag negate = flag("true");

    Outputs() {
      super(
          "new.2-kernel",
          "costs $5 $L */ class X {} /* \\u002a\\u002f \\u <b> & {@link\n@see \u00e9 \ud83d\ude00 \ud83d *");
    }

    @Override
    protected void body(KernelBuilder p) {
      Span i = p.grid(n, 128);
      var total = first.load(i).add(second.load(i)).sub(third.load(i)).add(extra.loadOrZeros(i));
      sum.store(total.mul(factor.orElse(1)).mul(negate.isSet() ? -1 : 1), i);
      copy.store(unused.loadOrZeros(i), i);
    }
  }

  /** Has no input to take the device from. */
  static class Fill extends Kernel {
    private final Dim n = Dim.of(1);
    private final Tensor y = out("y", n);
    private final int value;

    Fill(int value) {
      super("ones", "");
      this.value = value;
    }

    @Override
    protected void body(KernelBuilder p) {
      y.store(p.full(value), p.grid(n, 128));
    }
  }

  static final class Ones extends Fill {
    Ones() {
      super(1);
    }
  }
}
