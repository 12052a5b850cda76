/**
 * WebSocket (RFC 6455): a {@link dev.heddle.websocket.WebSocketServer} whose idle sockets hold no
 * goroutine and no buffer, a {@link dev.heddle.websocket.WebSocketClient}, and groups to broadcast
 * to.
 */
@NullMarked
package dev.heddle.websocket;

import org.jspecify.annotations.NullMarked;
