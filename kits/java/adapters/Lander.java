import static twinstep.Marks.mark;

import java.util.List;
import twinstep.EngineServer;
import twinstep.Game;
import twinstep.Observation;
import twinstep.Saveable;

/** The lander, whose rules are in examples/lander/README.md. */
final class Lander implements Game<Integer>, Saveable<Lander.Ship> {
  record Ship(long rng, int fuel, double x, double y, double vx, double vy) {}

  private int startingFuel;
  private Ship ship;

  public static void main(String[] args) {
    List<String> buttons = List.of("left", "right", "thrust");
    EngineServer.forButtons(new Lander(), "java", "lander/1", buttons).run();
  }

  @Override
  public void load(String program) {
    startingFuel = Integer.parseInt(program.strip());
  }

  @Override
  public void reset(long seed) {
    ship = new Ship(seed, startingFuel, 0, 50, 0, 0);
  }

  @Override
  public void choose(Integer mask) {
    long rng = ship.rng * 48271 % 2147483647;
    double vx = ship.vx + mark("wind", rng % 21 - 10) / 1000.0;
    double vy = ship.vy - 0.05;
    int fuel = ship.fuel;
    if (mask != 0 && fuel > 0) {
      fuel -= 1;
      vx = (mask & 1) != 0 ? vx - 0.03 : vx;
      vx = (mask & 2) != 0 ? vx + 0.03 : vx;
      vy = (mask & 4) != 0 ? vy + 0.08 : vy;
    }
    ship = new Ship(rng, fuel, ship.x + vx, ship.y + vy, vx, vy);
  }

  @Override
  public Observation observe() {
    String touchdown = ship.vy > -1 ? "landed" : "crashed";
    return new Observation().putAll(ship).ending(ship.y > 0 ? null : touchdown);
  }

  @Override
  public Ship save() {
    return ship;
  }

  @Override
  public void restore(Ship saved) {
    ship = saved;
  }
}
