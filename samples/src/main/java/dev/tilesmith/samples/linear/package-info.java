/**
 * GLA, IPLR and DPLR, which are one recurrence: {@code S = decay S + k v^T + b u^T} with {@code u = a^T S}, and
 * {@code o = scale q^T S}. The manual's page on the chunk algebra derives what is here.
 */
@NullMarked
package dev.tilesmith.samples.linear;

import org.jspecify.annotations.NullMarked;
