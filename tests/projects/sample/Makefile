ARCHES = -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90

app: app.o libdevice.a
	nvcc $(ARCHES) -o $@ $^ -ldl

libdevice.a: device.o offset.o
	ar rc $@ $^

%.o: src/%.cu
	nvcc $(ARCHES) -O3 -D_FORTIFY_SOURCE=2 -Xptxas -O3 -dc -o $@ $<

test:
	./app right && ./app quiet && ./app racy && ./app racy
