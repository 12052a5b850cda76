/**
 * What programs assume of a stock JDK, and may go on assuming under the agent. Each test starts a
 * small program in a JVM of its own, and judges the figures that it prints.
 */
package dev.heddle.agent.harm;
