package dev.heddle;

/**
 * One thing that the agent does for a program, and whether it is being done.
 *
 * @param name {@code scheduler patches}, {@code socket patches}, {@code preemption at checks} or
 *     {@code preemption by pausing}
 * @param active whether it is being done
 * @param detail why it is not, or what limits it; empty if there is nothing to add
 */
public record Feature(String name, boolean active, String detail) {}
