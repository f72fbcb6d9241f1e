package dev.tilesmith.codegen;

import dev.tilesmith.codegen.cuda.CudaPrinter;
import dev.tilesmith.codegen.lower.Lowering;
import dev.tilesmith.codegen.lower.Roles;
import dev.tilesmith.codegen.lower.Terms;
import dev.tilesmith.codegen.shared.Placement;
import dev.tilesmith.codegen.shared.Swizzle;
import dev.tilesmith.codegen.thread.DeadInstructions;
import dev.tilesmith.codegen.thread.Instruction;
import dev.tilesmith.codegen.thread.ThreadKernel;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.Printer;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Launch;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The compiler's pipeline, from a traced kernel to CUDA. */
public final class Compiler {
    private Compiler() {}

    /**
     * Lowers a kernel to thread IR. It may need more shared memory than the target has; compare
     * {@link ThreadKernel#sharedBytes} before launching it.
     *
     * @param addressing for each of the launch's tensors, by name
     */
    public static ThreadKernel lower(Launch launch, Map<String, Addressing> addressing, Target target) {
        Set<Buffer> inTerms = Terms.worthKeeping(launch.kernel());
        ThreadKernel lowered = lower(launch, addressing, target, inTerms);
        // Terms take half as much room again.
        return inTerms.isEmpty() || lowered.sharedBytes() <= target.sharedBytes()
                ? lowered
                : lower(launch, addressing, target, Set.of());
    }

    private static ThreadKernel lower(
            Launch launch, Map<String, Addressing> addressing, Target target, Set<Buffer> inTerms) {
        TileKernel kernel = launch.kernel();
        Roles roles = Roles.of(kernel, target);
        // A buffer's swizzle has to suit all its accesses, which only a first lowering reveals.
        List<Swizzle> swizzles = new Lowering(launch, addressing, target, roles, inTerms, List.of()).bestSwizzles();
        Lowering lowering = new Lowering(launch, addressing, target, roles, inTerms, swizzles);
        List<Instruction> body = DeadInstructions.remove(lowering.body());
        Placement placement = Placement.of(
                lowering.regions(), body, target.sharedBytes(), target.sharedBytesAmong(kernel.residentBlocks()));
        return new ThreadKernel(
                kernel.name(),
                32 * kernel.warps() * roles.all().size(),
                kernel.residentBlocks(),
                launch.arguments(),
                lowering.registerCount(),
                placement.regions(),
                placement.body());
    }

    /** Self-contained CUDA whose entry point has the kernel's name and takes one struct of its arguments. */
    public static String cuda(ThreadKernel kernel) {
        return CudaPrinter.print(kernel);
    }

    /** The tile IR of each role, with each tile's layouts and conversions, then the map of shared memory. */
    public static String explain(Launch launch, Map<String, Addressing> addressing, Target target) {
        return Roles.of(launch.kernel(), target).all().stream()
                        .map(role -> Printer.print(role.kernel(), role.layouts()::describe))
                        .collect(Collectors.joining())
                + lower(launch, addressing, target).regions().stream()
                        .filter(region -> region.bytes() > 0)
                        .map(region -> "shared " + region.name() + ": " + region.bytes() + " bytes at "
                                + region.offset() + "\n")
                        .collect(Collectors.joining());
    }
}
