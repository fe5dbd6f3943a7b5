import java.util.Arrays;
import java.util.List;
import twinstep.EngineServer;
import twinstep.Game;
import twinstep.Observation;

/** The benchmark's game, whose rules are in kits/README.md. */
final class Floats implements Game<Integer> {
  private double[] heights;
  private int frame;

  public static void main(String[] args) {
    EngineServer.forButtons(new Floats(), "java", "floats/1", List.of("left", "right")).run();
  }

  @Override
  public void load(String program) {
    heights = new double[Integer.parseInt(program.strip())];
  }

  @Override
  public void reset(long seed) {
    frame = 0;
    Arrays.fill(heights, 0.5);
  }

  @Override
  public void choose(Integer mask) {
    heights[frame++ % heights.length] += mask / 10.0;
  }

  @Override
  public Observation observe() {
    return new Observation().put("frame", frame).put("heights", heights);
  }
}
