package dev.heddle.compatibility.differential;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Many short native calls, and then one that computes for milliseconds. */
final class Sqlite implements Library {
  private static final String JOIN =
      """
      select length(a.word), count(*), sum(a.amount - b.amount)
      from entry a join entry b on instr(a.word, b.word) > 0
      group by 1 order by 1
      """;

  @Override
  public String use(SplittableRandom random) throws Exception {
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
        Statement statement = connection.createStatement()) {
      statement.execute("create table entry (word text, amount integer)");
      try (PreparedStatement insert =
          connection.prepareStatement("insert into entry values (?, ?)")) {
        for (String word : Library.words(random, 250)) {
          insert.setString(1, word);
          insert.setInt(2, random.nextInt());
          insert.executeUpdate();
        }
      }
      var table = new ArrayList<List<Long>>();
      try (ResultSet rows = statement.executeQuery(JOIN)) {
        while (rows.next()) {
          table.add(List.of(rows.getLong(1), rows.getLong(2), rows.getLong(3)));
        }
      }
      return table.toString();
    }
  }
}
