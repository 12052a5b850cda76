/**
 * The latency of short requests beside long ones, on servers that use only their platform's API.
 */
@NullMarked
package dev.heddle.benchmarks.mixed;

import org.jspecify.annotations.NullMarked;
