/** A Spring Boot service that knows nothing of Heddle. */
@NullMarked
package dev.heddle.service;

import org.jspecify.annotations.NullMarked;
