package dev.heddle.service;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Three kinds of request: a query, a JSON document, and a long computation. */
@SpringBootApplication
@RestController
public class Shop {
  private final JdbcClient database;

  /** A row of the catalogue. */
  public record Item(int id, String name, double price) {}

  Shop(JdbcClient database) {
    this.database = database;
  }

  /** Starts the service and prints its port. */
  public static void main(String[] arguments) {
    var context = SpringApplication.run(Shop.class, arguments);
    System.out.println(context.getEnvironment().getProperty("local.server.port"));
  }

  @GetMapping("/query")
  List<Map<String, @Nullable Object>> query() {
    return database
        .sql("select id, name, price from item where id > ? order by id limit 5")
        .param(ThreadLocalRandom.current().nextInt(9_000))
        .query()
        .listOfRows();
  }

  @GetMapping("/json")
  List<Item> json() {
    return IntStream.range(0, 50).mapToObj(id -> new Item(id, "item " + id, id / 4.0)).toList();
  }

  @GetMapping("/compute")
  String compute(@RequestParam("rounds") int rounds) throws NoSuchAlgorithmException {
    var digest = MessageDigest.getInstance("SHA-256");
    var hash = new byte[32];
    for (int round = 0; round < rounds; round++) {
      hash = digest.digest(hash);
    }
    return HexFormat.of().formatHex(hash);
  }
}
