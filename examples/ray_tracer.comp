// Three balls on a chequered floor, with shadows and reflections:
//   shoal run ray_tracer.comp --threads 1920,1080 --out picture=balls.png
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D picture;

struct Ball {
    vec3 centre, colour;
    float radius, gloss;
};

const Ball BALLS[] = {
    Ball(vec3(0.0, 1.0, 6.0), vec3(0.8, 0.05, 0.04), 1.0, 0.15),
    Ball(vec3(-2.1, 0.8, 6.6), vec3(0.7), 0.8, 0.85),
    Ball(vec3(1.7, 0.6, 5.2), vec3(0.05, 0.2, 0.8), 0.6, 0.15),
};
const vec3 EYE = vec3(0.0, 1.6, 0.0), SUN = normalize(vec3(-0.6, 0.8, -0.5));
const float FAR = 1e4;

struct Hit {
    float distance, gloss;
    vec3 normal, colour;
};

Hit nearest(vec3 origin, vec3 ray) {
    Hit hit = Hit(FAR, 0.2, vec3(0.0, 1.0, 0.0), vec3(0.0));
    if (ray.y < 0.0) {
        hit.distance = -origin.y / ray.y;
        vec2 tile = floor((origin + ray * hit.distance).xz);
        hit.colour = vec3(mod(tile.x + tile.y, 2.0) < 1.0 ? 0.75 : 0.12);
    }
    for (int i = 0; i < BALLS.length(); i++) {
        Ball ball = BALLS[i];
        vec3 to_centre = ball.centre - origin;
        float along = dot(to_centre, ray);
        float inside = ball.radius * ball.radius - dot(to_centre, to_centre) + along * along;
        float distance = along - sqrt(max(inside, 0.0));
        if (inside > 0.0 && distance > 0.0 && distance < hit.distance)
            hit = Hit(distance, ball.gloss, normalize(ray * distance - to_centre), ball.colour);
    }
    return hit;
}

vec3 sky(vec3 ray) {
    return mix(vec3(0.75, 0.85, 1.0), vec3(0.15, 0.35, 0.85), sqrt(max(ray.y, 0.0)));
}

vec3 trace(vec3 origin, vec3 ray) {
    vec3 light = vec3(0.0);
    float share = 1.0;
    for (int bounce = 0; bounce < 4; bounce++) {
        Hit hit = nearest(origin, ray);
        if (hit.distance >= FAR)
            break;
        float haze = 1.0 - exp(-0.0006 * hit.distance * hit.distance);
        light += share * haze * sky(ray);
        share *= 1.0 - haze;

        origin += ray * hit.distance + hit.normal * 1e-3;
        ray = reflect(ray, hit.normal);
        float sunlit = nearest(origin, SUN).distance < FAR ? 0.0 : 1.0;
        vec3 matt = hit.colour * (0.15 + sunlit * max(dot(hit.normal, SUN), 0.0));
        float glint = sunlit * pow(max(dot(ray, SUN), 0.0), 80.0);
        light += share * ((1.0 - hit.gloss) * matt + glint);
        share *= hit.gloss;
    }
    return light + share * sky(ray);
}

void main() {
    vec2 size = vec2(imageSize(picture));
    vec3 light = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 at = vec2(gl_GlobalInvocationID.xy) + 0.25 + 0.5 * vec2(i % 2, i / 2);
        at = (at - size / 2.0) / size.y;
        light += trace(EYE, normalize(vec3(at.x, -at.y - 0.15, 1.5))) / 4.0;
    }
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(pow(light, vec3(1.0 / 2.2)), 1.0));
}
