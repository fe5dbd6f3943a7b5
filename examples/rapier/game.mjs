// Balls and crates in a box, with a paddle that stirs them. The player pushes the first body.

import { createRequire } from "node:module";

export const BUTTONS = ["left", "right", "jump"];

export async function newGame(version) {
  const rapier = createRequire(import.meta.url)(`rapier-${version}`);
  await rapier.init();
  return new Game(rapier);
}

class Game {
  constructor(rapier) {
    this.rapier = rapier;
  }

  load(program) {
    this.count = JSON.parse(program).bodies;
  }

  reset(seed) {
    const { World, RigidBodyDesc, ColliderDesc } = this.rapier;
    this.use(new World({ x: 0, y: -9.81 }));
    const half = 2 + Math.sqrt(this.count);
    this.world.createCollider(ColliderDesc.cuboid(half, 1).setTranslation(0, -1));
    for (const x of [-half, half]) {
      this.world.createCollider(ColliderDesc.cuboid(1, 100).setTranslation(x, 99));
    }
    const paddle = RigidBodyDesc.kinematicVelocityBased().setTranslation(0, 2).setAngvel(1);
    this.world.createCollider(ColliderDesc.cuboid(1.5, 0.2), this.world.createRigidBody(paddle));

    let state = seed;
    const random = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    this.bodies = Array.from({ length: this.count }, (_, index) => {
      const place = [(2 * random() - 1) * (half - 2), 4 + (index * 4) / half];
      const body = this.world.createRigidBody(RigidBodyDesc.dynamic().setTranslation(...place));
      const shape = index % 2 ? ColliderDesc.cuboid(0.4, 0.4) : ColliderDesc.ball(0.4);
      this.world.createCollider(shape.setRestitution(0.3), body);
      return body;
    });
    this.frame = 0;
  }

  choose(mask) {
    const push = { x: 0.2 * (((mask >> 1) & 1) - (mask & 1)), y: 0.15 * ((mask >> 2) & 1) };
    this.bodies[0].applyImpulse(push, true);
    this.world.step();
    this.frame += 1;
  }

  observe() {
    const bodies = this.bodies.map((body) => {
      const { x, y } = body.translation();
      const { x: vx, y: vy } = body.linvel();
      return { x, y, angle: body.rotation(), vx, vy, spin: body.angvel() };
    });
    return { vars: { frame: this.frame, bodies } };
  }

  /** Rapier's own snapshot, after four bytes for the frame number. */
  save() {
    return Buffer.concat([
      Buffer.from(Uint32Array.of(this.frame).buffer),
      this.world.takeSnapshot(),
    ]);
  }

  restore(saved) {
    this.frame = saved.readUInt32LE(0);
    this.use(this.rapier.World.restoreSnapshot(saved.subarray(4)));
    this.bodies = this.world.bodies.getAll().filter((body) => body.isDynamic());
  }

  use(world) {
    this.world?.free();
    this.world = world;
  }
}
