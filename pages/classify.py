from credal_lab.features.explorer.explorer import explore
from credal_lab.tasks import CLASSIFY

explore(CLASSIFY)
