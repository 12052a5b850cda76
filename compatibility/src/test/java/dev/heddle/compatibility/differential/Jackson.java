package dev.heddle.compatibility.differential;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** One mapper, with its caches and recycled buffers, serves every thread. */
final class Jackson implements Library {
  record Node(String name, double weight, List<Node> children) {}

  private final ObjectMapper mapper = new ObjectMapper();

  @Override
  public String use(SplittableRandom random) throws IOException {
    Node tree = grow(random, 6);
    String json = mapper.writeValueAsString(tree);
    return tree.equals(mapper.readValue(json, Node.class)) + mapper.readTree(json).toString();
  }

  private static Node grow(SplittableRandom random, int depth) {
    var children = new ArrayList<Node>();
    for (int count = depth == 0 ? 0 : random.nextInt(3, 5); count > 0; count--) {
      children.add(grow(random, depth - 1));
    }
    return new Node(Long.toHexString(random.nextLong()), random.nextDouble(), children);
  }
}
