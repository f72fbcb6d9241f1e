package dev.tilesmith.runtime.sim;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Runs a block's roles by turns, each up to its next handover. Only one runs at any moment. Which goes first hides no
 * race, as accesses of different roles count as unordered until a handover.
 */
final class Turns {
    private final Block block;
    private List<Player> players = List.of();

    private record Handover(Line line, Runnable meet) {}

    Turns(Block block) {
        this.block = block;
    }

    void run(List<Warps> roles) {
        players = roles.stream().map(Player::new).toList();
        try {
            while (round()) {
                Objects.requireNonNull(players.getLast().waitsAt).meet.run();
            }
        } finally {
            players.forEach(player -> player.thread.interrupt());
        }
    }

    /** The running role has reached a handover. Once all have, {@code meet} runs. */
    void handOver(Line line, Runnable meet) {
        Player player = players.get(block.role());
        player.waitsAt = new Handover(line, meet);
        player.paused.release();
        await(player.turn);
    }

    /** Gives each role a turn, and tells whether they met rather than ended. */
    private boolean round() {
        for (int role = 0; role < players.size(); role++) {
            block.switchTo(role);
            players.get(role).resume();
        }
        if (players.stream().allMatch(player -> player.waitsAt != null)) {
            return true;
        }
        for (int role = 0; role < players.size(); role++) {
            Handover handover = players.get(role).waitsAt;
            if (handover != null) {
                block.switchTo(role);
                throw block.fault(handover.line, 0, "waits at a handover that another role never reaches");
            }
        }
        return false;
    }

    private static final class Player {
        final Semaphore turn = new Semaphore(0), paused = new Semaphore(0);
        final Thread thread;

        @Nullable
        Handover waitsAt;

        private @Nullable RuntimeException failure;

        Player(Warps role) {
            thread = Thread.ofVirtual().start(() -> {
                try {
                    await(turn);
                    role.run();
                } catch (RuntimeException e) {
                    failure = e;
                } catch (Error e) {
                    // Left to its thread, it would pass for the end of the role.
                    failure = new IllegalStateException("a role's simulation failed: " + e, e);
                } finally {
                    paused.release();
                }
            });
        }

        void resume() {
            waitsAt = null;
            turn.release();
            await(paused);
            if (failure != null) {
                throw failure;
            }
        }
    }

    private static void await(Semaphore turn) {
        try {
            turn.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("the simulation was stopped");
        }
    }
}
