/** Listeners, connections and servers whose blocking calls park a goroutine and nothing else. */
@NullMarked
package dev.heddle.net;

import org.jspecify.annotations.NullMarked;
